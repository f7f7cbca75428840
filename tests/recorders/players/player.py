"""Plays a script with the Python recorder."""

import os
import sys
import time
from pathlib import Path

from framecost_recorder import Recorder

kinds, counts, options, paused = [], {}, {}, False
for command in Path(sys.argv[-1]).read_bytes().decode().split("\x1e"):
    match command.split("\t"):
        case "kinds", *kinds:
            counts = dict.fromkeys(kinds, 0)
        case "timers", *timers:
            options["timers"] = timers
        case "meta", key, value:
            options[key] = value
        case "schedule", path:
            options |= {"schedule": path, "set_counts": counts.update}
        case "start", path:
            try:
                recorder = Recorder(path, kinds, **options)
            except (OSError, ValueError) as error:
                print(error, file=sys.stderr)
                sys.exit(2)
        case "count", kind, count:
            counts[kind] = int(count)
        case "begin", timer:
            recorder.timer(timer).__enter__()
        case "end", timer:
            recorder.timer(timer).__exit__()
        case "event", text:
            recorder.event(text)
        case "sleep", ms:
            time.sleep(int(ms) / 1000)
        case ["frame"]:
            recorder.frame(counts, paused=paused)
        case "pause", state:
            paused = state == "1"
        case ["exit"]:
            sys.exit()
        case ["kill"]:
            os._exit(1)
recorder.close()
