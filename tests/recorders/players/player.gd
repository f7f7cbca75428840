# Plays a script with the Godot recorder.
extends Node

var _commands := []
var _counts := {}
var _timers := []
var _metadata := {}


func _ready():
	pause_mode = PAUSE_MODE_PROCESS
	var file = FrameCost._engine.open_to_read(OS.get_cmdline_args()[-1])
	_commands = Array(file.get_as_text().split(char(30), false))


func get_counts():
	return _counts


func set_counts(wanted):
	for kind in wanted:
		_counts[kind] = wanted[kind]


func _process(_delta):
	while _commands.size() > 0:
		var words = Array(_commands.pop_front().split("\t"))
		var status = OK
		match words.pop_front():
			"kinds":
				for kind in words:
					_counts[kind] = 0
			"timers":
				_timers = words
			"meta":
				_metadata[words[0]] = words[1]
			"schedule":
				status = FrameCost.follow(words[0], funcref(self, "set_counts"))
			"start":
				status = FrameCost.start(words[0], funcref(self, "get_counts"), _metadata, _timers)
			"count":
				_counts[words[0]] = int(words[1])
			"begin":
				FrameCost.begin(words[0])
			"end":
				FrameCost.end(words[0])
			"event":
				FrameCost.event(words[0])
			"sleep":
				OS.delay_msec(int(words[0]))
			"frame":
				return
			"pause":
				get_tree().paused = words[0] == "1"
			"exit":
				break
			"kill":
				OS.kill(OS.get_process_id())
		if status != OK:
			get_tree().quit(2)
			return
	get_tree().quit()
