# Logs each frame's wall time and entity counts, as a capture that framecost reads (Godot 4).
#
# As an autoload, it needs no code: run the game with --framecost=capture.csv, and it counts the
# instances of each scene. To log counts, timers and events of your own:
#
#     FrameCost.start("user://capture.csv", counts, {"build": "1.4.2"}, ["ai"])
#
# where counts() returns a dictionary such as {"actors": 200}. capture.gd has all the functions.
extends "capture.gd"


class Godot4:
	const PROCESS_SIGNAL = "process_frame"
	const SCENE_PROPERTY = "scene_file_path"

	var clock = Time

	func get_frame() -> int:
		return Engine.get_process_frames()

	func get_arguments() -> PackedStringArray:
		return OS.get_cmdline_args() + OS.get_cmdline_user_args()

	func get_utc() -> Dictionary:
		return Time.get_datetime_dict_from_system(true)

	func get_cpu() -> String:
		return OS.get_processor_name()

	func invoke(function: Callable, arguments: Array):
		return function.callv(arguments)

	func link(source: Object, signal_name: String, target: Object, method: String) -> void:
		source.connect(signal_name, Callable(target, method))

	func unlink(source: Object, signal_name: String, target: Object, method: String) -> void:
		source.disconnect(signal_name, Callable(target, method))

	func instantiate(scene: PackedScene) -> Node:
		return scene.instantiate()

	func file_exists(path: String) -> bool:
		return FileAccess.file_exists(path)

	func open_to_read(path: String) -> FileAccess:
		return FileAccess.open(path, FileAccess.READ)

	func open_to_write(path: String) -> FileAccess:
		DirAccess.make_dir_recursive_absolute(path.get_base_dir())
		return FileAccess.open(path, FileAccess.WRITE)

	func flush(file: FileAccess) -> void:
		file.flush()

	func list_directory(path: String) -> DirAccess:
		var directory := DirAccess.open(path)
		return directory if directory != null and directory.list_dir_begin() == OK else null


func _init() -> void:
	_engine = Godot4.new()
