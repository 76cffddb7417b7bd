// Shows what the server sends, and sends what is pressed. Names only ever become text nodes.

const HOLD_MS = 25, SILENCE_MS = 600, RETRY_MS = 1000, SAID_MS = 8000, SLOW_FRAME_MS = 400;
const HINTS = {
  points: "Jog the tool to the place, name it, and save. Choose a point below to go to it.",
  frames: "Record 2 touches: the frame's origin, and a point along its x axis.",
  pallets: "Record 3 touches: the first cell, the last of its row, and the last of its column.",
  tools: "Touch one point with the tool's tip at 3 or more yaws, far apart, and record each.",
};

const $ = id => document.getElementById(id);
let socket, catalog, state, control, seen, held, silence, saying;

function element(tag, text = "", properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

// Text that is written anew many times a second cannot be selected, and is read aloud each time.
function write(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

function sentence(text) {
  return text && text[0].toUpperCase() + text.slice(1);
}

function offer(id, names, nothing) {
  const select = $(id), chosen = select.value;
  const options = [...(nothing ? [[nothing, ""]] : []), ...names.map(name => [name, name])];
  select.replaceChildren(...options.map(([text, value]) => new Option(text, value)));
  if (names.includes(chosen)) select.value = chosen;
}

function say(text, refused) {
  Object.assign($("said"), { textContent: text, className: refused ? "refused" : "", hidden: false });
  clearTimeout(saying);
  saying = setTimeout(() => ($("said").hidden = true), SAID_MS);
}

// The connection

function connect() {
  socket = new WebSocket(new URL("socket", location.href).href.replace(/^http/, "ws"));
  socket.onmessage = ({ data }) => receive(JSON.parse(data));
  socket.onclose = () => {
    showLost();
    setTimeout(connect, RETRY_MS);
  };
}

function send(action, values = {}) {
  if (socket.readyState === WebSocket.OPEN) {
    socket.send(JSON.stringify({ do: action, seen, ...values }));
  }
}

function receive(message) {
  if (message.said) say(message.said, message.refused);
  if (message.catalog) showCatalog(message.catalog);
  if (message.state) {
    ({ state, control, seen } = message);
    showState();
    clearTimeout(silence);
    silence = setTimeout(showLost, SILENCE_MS);
  }
}

function showLost() {
  letGo();
  Object.assign($("state"), { textContent: "no connection", className: "lost" });
  showFault("No connection to the pendant. A program may still be running, and STOP may not reach it.");
  enable(false);
  $("control").disabled = true;
}

function enable(enabled) {
  document.querySelectorAll(".commands").forEach(group => (group.disabled = !enabled));
}

// What is shown

function showFault(text) {
  write("fault", text);
  $("fault").hidden = !text;
}

function showCatalog(next) {
  const before = catalog ?? {}, changed = key => JSON.stringify(before[key]) !== JSON.stringify(next[key]);
  catalog = next;
  write("robot", catalog.robot);
  write("trouble", catalog.trouble);
  $("trouble").hidden = !catalog.trouble;
  $("touching").hidden = !catalog.obstacles.length;
  offer("frame", catalog.frames);
  offer("tool", catalog.tools);
  offer("touch", catalog.obstacles, "nothing");
  offer("reference", catalog.points, "not a taught one");
  offer("program", catalog.programs, catalog.programs.length ? "Choose one" : `None in ${catalog.folder}`);
  $("points").replaceChildren(...catalog.points.map(name => element("button", name, {
    onclick: () => select("point", name),
  })));
  if (changed("joints")) {
    layOut("pose", ["x (mm)", "y (mm)", "z (mm)", "yaw (°)"]);
    layOut("joints", catalog.joints.map(joint => `${joint.name} (${joint.unit})`));
    layOutKeys();
  }
  if (changed("selection")) showSelection(catalog.selection);
}

function layOut(id, titles) {
  $(id).replaceChildren(...titles.flatMap(title => [element("dt", title, { title }), element("dd")]));
}

function showSelection({ kind, name, lines, facts, refusal }) {
  $("program").value = kind === "program" ? name : "";
  const subject = kind === "point" ? `To the point ${name}. ` : "";
  const text = refusal || (facts ? subject + facts.join(" ") : name && "Planning …");
  Object.assign($("facts"), { textContent: text, className: refusal ? "refused" : "" });
  $("listing").replaceChildren(...lines.map(line => element("li", line || " ")));
}

function showNumbers(id, values, digits) {
  $(id).querySelectorAll("dd").forEach((cell, index) => {
    const text = values[index].toFixed(digits).replace(/^-(?=[0.]*$)/, "");
    if (cell.textContent !== text) cell.textContent = text;
  });
}

function showState() {
  const word = state.fault ? "stopped" : state.state === "silent" ? "no answer"
    : state.paused ? "paused" : state.state;
  write("state", word);
  $("state").className = word === "no answer" ? "lost" : word;
  write("driver", state.driver === "plant" ? "simulated" : `on the ${state.driver} driver`);
  showFault(
    state.state === "silent" ? "The arm's nodes do not answer. What is shown is the last that they said."
    : state.fault ? `Stopped: ${state.fault}. Press Reset to go on.`
    : state.state === "waiting" ? `Waiting: ${state.waiting_for}.` : "");
  write("control", { mine: "Give up control", free: "Take control", other: "Another page has control" }[control]);
  $("control").disabled = control === "other";
  enable(control === "mine");
  write("pause", state.paused ? "Resume" : "Pause");
  if (!$("override").matches(":active")) $("override").value = state.override * 100;
  write("percent", `${Math.round(state.override * 100)}%`);
  for (const id of ["frame", "tool"]) {
    if ($(id).value !== state[id]) $(id).value = state[id];
  }
  showNumbers("pose", state.pose, 2);
  showNumbers("joints", state.joints, 2);
  showSignals();
  write("obstruction", sentence(state.obstruction));
  write("touches", `${state.touches} recorded`);
  showRun(state.run);
}

function showSignals() {
  const key = JSON.stringify([state.signals, control]);
  if ($("signals").dataset.key === key) return;
  $("signals").dataset.key = key;
  $("signals").replaceChildren(...state.signals.map(([name, value, isOutput]) => {
    const word = value === null ? "unknown" : value ? "on" : "off";
    return element(isOutput ? "button" : "span", `${name}: ${word}`, {
      className: word,
      disabled: control !== "mine",
      onclick: isOutput ? () => send("set_output", { name, value: !value }) : null,
    });
  }));
}

function showRun(run) {
  const running = run && !run.ended, mayStart = catalog.selection.facts && !state.fault;
  $("run").disabled = $("step").disabled = running ? !run.waits : !mayStart;
  $("program").disabled = $("preview").disabled = running;
  $("cancel").disabled = !running;
  $("recover").hidden = running || !state.stopped_at;
  $("recover").disabled = Boolean(state.fault);
  $("progress").value = run?.progress ?? 0;
  const doing = run?.waits ? "Waiting for Step or Run" : sentence(run?.state);
  const hasName = running && !run.waits && run.move && !/^line \d+$/.test(run.move);
  const detail = run?.reason || (hasName && `to ${run.move}`);
  const stop = !running && state.stopped_at;
  const outlook = stop ? `Go on returns slowly to where ${stop.program} stopped, and finishes it.` : "";
  write("outcome", [[doing, detail].filter(Boolean).join(": "), outlook].filter(Boolean).join(". "));
  const line = run?.state === "done" ? null : $("listing").children[run?.line - 1];
  const marked = $("listing").querySelector(".current");
  if (line !== marked) {
    marked?.classList.remove("current");
    line?.classList.add("current");
    line?.scrollIntoView({ block: "nearest" });
    $("listing").scrollLeft = 0;
  }
}

function showTab(id) {
  for (const tab of document.querySelectorAll("[role=tab]")) {
    const panel = tab.getAttribute("aria-controls");
    tab.setAttribute("aria-selected", panel === id);
    $(panel).hidden = panel !== id;
  }
}

function showSection() {
  const section = $("section").value;
  write("hint", HINTS[section]);
  document.querySelectorAll("[data-for]").forEach(row => (row.hidden = !row.dataset.for.includes(section)));
}

// Jogging

function touched() {
  return $("touch").value ? [$("touch").value] : [];
}

function layOutKeys() {
  const names = $("axes").value === "joints" ? catalog.joints.map(joint => joint.name) : catalog.axes;
  $("keys").replaceChildren(...names.flatMap((name, index) => [1, -1].map(sign => {
    const key = element("button", `${sign > 0 ? "+" : "−"} ${name}`, { title: name });
    const down = () => press(key, index, sign);
    key.onpointerdown = event => {
      if (event.button !== 0 || key.matches(":disabled")) return;
      // A finger that slides off the key then lets go of it, as a mouse does.
      key.releasePointerCapture(event.pointerId);
      down();
    };
    key.onkeydown = event => event.key === " " && !event.repeat && down();
    key.onpointerup = key.onpointerleave = key.onpointercancel = key.onkeyup = key.onblur = () => {
      if (held?.key === key) letGo();
    };
    key.oncontextmenu = event => event.preventDefault();
    return key;
  })));
}

function press(key, index, sign) {
  letGo();
  const jog = { axes: $("axes").value, index, speed: sign * $("speed").value, touch: touched() };
  const size = Number($("size").value);
  if (size) return send("step", { ...jog, size });
  const hold = () => (key.isConnected && key.matches(":enabled") ? send("hold", jog) : letGo());
  key.classList.add("held");
  held = { key, timer: setInterval(hold, HOLD_MS) };
  hold();
}

function letGo() {
  if (!held) return;
  clearInterval(held.timer);
  held.key.classList.remove("held");
  held = null;
  send("let_go");
}

// The other buttons

function stop() {
  send("stop");
  letGo();
}

function stopOnEscape(event) {
  if (event.key === "Escape") stop();
}

function select(kind, name) {
  if (!name) return;
  send("select", { kind, name, touch: touched() });
  showTab("programs");
}

function save() {
  const section = $("section").value, name = $("name").value.trim(), { version, file } = catalog;
  if (catalog[section].includes(name) && !confirm(`Replace ${name} in ${file}?`)) return;
  const counts = ["row", "column"].map(id => Number($(id).value));
  // A question keeps the page from its messages, so the newest of them come first.
  setTimeout(() => send("teach", { section, name, version, counts, at: $("reference").value }), 200);
}

function run(stepwise) {
  send("run", { name: catalog.selection.name, touch: touched(), stepwise });
}

function drawsInSoftware() {
  const gl = document.createElement("canvas").getContext("webgl");
  const renderer = gl?.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL;
  return Boolean(renderer) && /swiftshader|llvmpipe|software|basic render/i.test(gl.getParameter(renderer));
}

// Without a graphics card a frame holds up the whole page, and so would break off a jog.
function rationFrames(view) {
  const draw = view.requestAnimationFrame.bind(view);
  const later = frame => view.setTimeout(() => (held ? later(frame) : draw(frame)), SLOW_FRAME_MS);
  view.requestAnimationFrame = later;
  view.cancelAnimationFrame = view.clearTimeout.bind(view);
}

$("stop").onpointerdown = stop;
$("stop").onclick = event => event.detail === 0 && stop();
$("control").onclick = () => send(control === "mine" ? "give_up_control" : "take_control");
$("reset").onclick = () => send("reset");
$("pause").onclick = () => send("pause", { paused: !state.paused });
$("override").onchange = () => send("override", { percent: Number($("override").value) });
$("frame").onchange = () => send("choose_frame", { name: $("frame").value });
$("tool").onchange = () => send("choose_tool", { name: $("tool").value });
$("axes").onchange = layOutKeys;
$("section").onchange = showSection;
$("record").onclick = () => send("touch");
$("clear").onclick = () => send("clear_touches");
$("save").onclick = save;
$("program").onchange = $("preview").onclick = () => select("program", $("program").value);
$("run").onclick = () => run(false);
$("step").onclick = () => run(true);
$("cancel").onclick = () => send("cancel");
$("recover").onclick = () => send("recover");
for (const tab of document.querySelectorAll("[role=tab]")) {
  tab.onclick = () => showTab(tab.getAttribute("aria-controls"));
}
addEventListener("keydown", stopOnEscape);
addEventListener("pointerup", letGo);
addEventListener("blur", letGo);
document.addEventListener("visibilitychange", letGo);
$("view").onload = () => {
  const view = $("view").contentWindow;
  view.addEventListener("keydown", stopOnEscape, true);
  // Viser's own panel would cover the arm, and show the token.
  const style = view.document.createElement("style");
  style.textContent = `body * { visibility: hidden !important }
    body canvas, body [role=alert], body [role=alert] * { visibility: visible !important }`;
  view.document.head.append(style);
  if (drawsInSoftware()) rationFrames(view);
};

enable(false);
showSection();
connect();
