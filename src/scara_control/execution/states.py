"""The states of the controller and of a goal, in the words of the status topics."""

WAITING, READY, MOVING, STOPPING, STOPPED = "waiting", "ready", "moving", "stopping", "stopped"

QUEUED, APPROACHING, RUNNING = "queued", "approaching", "running"
DONE, REFUSED, ABORTED, CANCELED = "done", "refused", "aborted", "canceled"
ENDED = (DONE, REFUSED, ABORTED, CANCELED)
