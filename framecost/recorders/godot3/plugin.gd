# Enabling the plugin makes the recorder available to every script as `FrameCost`.
tool
extends EditorPlugin


func enable_plugin():
	add_autoload_singleton("FrameCost", "res://addons/framecost/recorder.gd")


func disable_plugin():
	remove_autoload_singleton("FrameCost")
