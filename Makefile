# `make demo` and `make test` need only Python 3.10 or later: they make .venv when it is missing.

PYTHON ?= python3
# That of ROS 2 Humble, for `make wheel` and `make floors`.
FLOOR_PYTHON ?= python3.10
BIN := .venv/bin
BASE := .venv/.base
READY := .venv/.ready
# Many tests wait for the clock, so this pays even on two cores.
SPREAD := --numprocesses 3 --dist worksteal

# A sourced ROS must not leak into .venv: its libraries and the wheels' cannot be mixed. The last
# variable would stop the wheels from setting up their own library path.
unexport PYTHONPATH PYTHONHOME LD_LIBRARY_PATH AMENT_PREFIX_PATH COLCON_PREFIX_PATH CMAKE_PREFIX_PATH
unexport RMW_IMPLEMENTATION ROS_DISTRO ROS_VERSION ROS_PYTHON_VERSION ROS_DISCOVERY_SERVER
unexport ROS_STATIC_PEERS ROS_LOCALHOST_ONLY _ROS_WHEELS_BOOTSTRAP_COMPLETE
# Tests start hundreds of processes, and each would compile all its imports again.
unexport PYTHONDONTWRITEBYTECODE
export ROS_AUTOMATIC_DISCOVERY_RANGE := LOCALHOST

.PHONY: demo test venv lint colcon wheel floors generate manual bench

demo: $(BASE)
	@if [ -f .venv/.without-ros ]; then \
		cat .venv/.without-ros; \
		echo "So this is the same closed loop offline, without the four nodes."; \
		$(BIN)/scara sim course --out out/demo; \
	else \
		$(BIN)/scara run course --out out/demo; \
	fi

# The workers already fill the cores, and OpenBLAS's threads would only spin beside them.
test floors: export OPENBLAS_NUM_THREADS := 1
test: $(READY)
	$(BIN)/pytest $(SPREAD)

venv: $(READY)

# The demo does not wait for the extras that it has no use for.
$(BASE): setup.py requirements.txt tools/make_venv.py
	$(PYTHON) tools/make_venv.py .venv
	@touch $@

$(READY): $(BASE)
	$(PYTHON) tools/make_venv.py .venv test,dev,fast,view,bags
	@touch $@

.venv/.colcon: $(READY)
	$(PYTHON) tools/make_venv.py .venv colcon
	@touch $@

.venv/.peers: $(READY)
	$(PYTHON) tools/make_venv.py .venv bench
	@touch $@

.venv/.docs: $(READY)
	$(PYTHON) tools/make_venv.py .venv docs
	@touch $@

# The manual as a site, in build/manual. A broken link or an unlisted page fails it.
manual: .venv/.docs
	$(BIN)/mkdocs build

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Builds both ways as a ROS workspace does, and tests the installed copy and its action.
# Only this needs CMake and a C++ compiler.
colcon: export PYTEST_ADDOPTS := -k "test_installation or test_action_servers"
colcon: .venv/.colcon
	. $(BIN)/activate && for how in "" --symlink-install; do \
		bases="--build-base build/colcon$$how --install-base install/colcon$$how"; \
		colcon build $$bases $$how --event-handlers console_direct+ && \
		colcon test $$bases --return-code-on-test-failure --event-handlers console_direct+ || exit; \
	done

# Installs the wheel on the oldest libraries that it allows, and runs the three commands.
wheel:
	$(FLOOR_PYTHON) tools/check_install.py build/floors --floors

floors: wheel
	build/floors/bin/pytest $(SPREAD) --ignore test/view $(TESTS)

generate: $(READY)
	for derivation in src/*/model/derivation.py; do $(BIN)/python $$derivation || exit; done
	$(BIN)/python -m horseshoe_sim.model.urdf
	$(BIN)/python -m cart_pendulum_sim.reports.drawing
	$(BIN)/python -m horseshoe_sim.reports.drawing

# Those that take longer or need root are left out: joining.py, soak.py and two_hosts.py.
bench: .venv/.peers
	for name in peers sweeps real_time takeover start_up fastest_timing standard_cycle planning_time routes \
		contact conveyor production_soak shaping resonance learning long_programs horseshoe_throws; do $(BIN)/python benchmarks/$$name.py || exit; done
