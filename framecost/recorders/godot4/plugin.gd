# Enabling the plugin makes the recorder available to every script as `FrameCost`.
@tool
extends EditorPlugin


func _enable_plugin() -> void:
	add_autoload_singleton("FrameCost", "res://addons/framecost/recorder.gd")


func _disable_plugin() -> void:
	remove_autoload_singleton("FrameCost")
