# Logs each frame's wall time and entity counts, as a capture that framecost reads (Godot 3).
#
# As an autoload, it needs no code: run the game with --framecost=capture.csv, and it counts the
# instances of each scene. To log counts, timers and events of your own:
#
#     FrameCost.start("user://capture.csv", funcref(self, "counts"), {"build": "1.4.2"}, ["ai"])
#
# where counts() returns a dictionary such as {"actors": 200}. capture.gd has all the functions.
extends "capture.gd"


class Godot3:
	const PROCESS_SIGNAL = "idle_frame"
	const SCENE_PROPERTY = "filename"

	var clock = OS

	func get_frame() -> int:
		return Engine.get_idle_frames()

	func get_arguments() -> PoolStringArray:
		return OS.get_cmdline_args()

	func get_utc() -> Dictionary:
		return OS.get_datetime(true)

	func get_cpu() -> String:
		var listing = open_to_read("/proc/cpuinfo")
		while listing != null and not listing.eof_reached():
			var line = listing.get_line()
			if line.begins_with("model name"):
				return line.split(":", true, 1)[1]
		return OS.get_environment("PROCESSOR_IDENTIFIER")

	func invoke(function: FuncRef, arguments: Array):
		return function.call_funcv(arguments)

	func link(source: Object, signal_name: String, target: Object, method: String) -> void:
		source.connect(signal_name, target, method)

	func unlink(source: Object, signal_name: String, target: Object, method: String) -> void:
		source.disconnect(signal_name, target, method)

	func instantiate(scene: PackedScene) -> Node:
		return scene.instance()

	func file_exists(path: String) -> bool:
		return File.new().file_exists(path)

	func open_to_read(path: String) -> File:
		var file := File.new()
		return file if file.open(path, File.READ) == OK else null

	func open_to_write(path: String) -> File:
		Directory.new().make_dir_recursive(path.get_base_dir())
		var file := File.new()
		return file if file.open(path, File.WRITE) == OK else null

	func flush(file: File) -> void:
		# File has no flush() before Godot 3.3, but a seek hands its buffer to the system.
		file.seek_end()

	func list_directory(path: String) -> Directory:
		var directory := Directory.new()
		return directory if directory.open(path) == OK and directory.list_dir_begin() == OK else null


func _init() -> void:
	_engine = Godot3.new()
