# Writes the capture and follows the schedule. This file is valid in both Godot 3 and Godot 4, and
# recorder.gd, which extends it, makes the calls that differ between them.
extends Node

signal finished

const Scenes = preload("scenes.gd")
# A killed game loses at most this much of its capture.
const WRITE_EVERY_USEC = 500000
# After this many frames, physics should have ticked about as often, or its cost is not a frame's.
const TICK_CHECK_FRAMES = 600
const TICK_TOLERANCE = 0.2
const OWN_COLUMNS = ["frame", "ms", "visit", "settle", "frames"]
const ALL_SCENES = ["*.tscn", "*.scn"]
const SWITCHES = [
	"--framecost", "--framecost-scenes", "--framecost-timers", "--framecost-catalogue"
]

var _engine  # The object that makes those calls.
var _file
var _scenes
var _get_counts
var _set_counts
var _kinds := []
var _kinds_hash := 0  # Quicker to compare than the names.
var _has_warned := false
var _counts := []
var _count_cells := ""
var _timer_usec := {}
var _began_usec := {}
var _timer_depth := {}
var _logs_events := true
var _events := ""
var _rows := []
var _is_logged := false
var _was_paused := false
var _map_id := 0
var _ticks := 0
var _frame := -1
var _engine_frame := -1
var _stamp_usec := 0
var _written_usec := 0

var _visits := []
var _visit := -1
var _frames_left := 0


func _ready() -> void:
	if _obey_switches() != OK:
		get_tree().quit(2)


func _exit_tree() -> void:
	stop()


# Chooses the scenes to count, by their paths without "res://", as in ["enemies/*"].
func count_scenes(patterns: Array = ALL_SCENES) -> int:
	if _file != null:
		return _fail("call count_scenes() before start().")
	var scenes = Scenes.new(_engine, patterns)
	if scenes.names.size() == 0:
		return _fail("no scene of the project matches %s." % str(patterns))
	_scenes = scenes
	return OK


# Writes the table that `fit --assets` takes, to a new file. This loads every scene that is counted.
func write_catalogue(path: String) -> int:
	var scenes = _scenes if _scenes != null else Scenes.new(_engine, ALL_SCENES)
	var file = _create(path)
	if file == null:
		return FAILED
	for row in scenes.list_traits():
		file.store_line(_csv_line(row))
	file.close()
	return OK


# Reads a schedule. `set_counts` is called with a dictionary of counts as each visit begins.
func follow(path: String, set_counts) -> int:
	if _file != null:
		return _fail("call follow() before start().")
	var file = _engine.open_to_read(path)
	if file == null:
		return _fail("cannot read the schedule %s." % path)
	# Spreadsheets in much of Europe save with semicolons.
	var separator = ";" if file.get_line().to_lower().begins_with("settle;") else ","
	file.seek(0)
	var header = Array(file.get_csv_line(separator))
	var not_one = "%s is not a schedule. Write one with 'framecost plan -o DIR'." % path
	if header.size() < 2 or header[0].to_lower() != "settle" or header[1].to_lower() != "frames":
		return _fail(not_one)
	var visits := []
	var line := 1
	while not file.eof_reached():
		var cells = file.get_csv_line(separator)
		line += 1
		var numbers := []
		var is_blank := true
		for cell in cells:
			var text = cell.strip_edges()
			is_blank = is_blank and text == ""
			if text != "" and text.lstrip("0123456789") == "":
				numbers.append(int(text))
		if is_blank:
			continue
		if numbers.size() != cells.size() or cells.size() != header.size():
			return _fail("%s, line %d: should be %d whole numbers." % [path, line, header.size()])
		var counts := {}
		for column in range(2, header.size()):
			counts[header[column].strip_edges()] = numbers[column]
		visits.append({"settle": numbers[0], "frames": numbers[1], "counts": counts})
	if visits.size() == 0:
		return _fail(not_one)
	_visits = visits
	_set_counts = set_counts
	return OK


# Logs from the next frame on, to a new file: an existing one is never replaced. It counts the
# scenes, unless `get_counts` is given; after count_scenes() it logs both.
func start(path: String, get_counts = null, metadata := {}, timers := []) -> int:
	if _file != null:
		return _fail("already recording. Call stop() first.")
	if not is_inside_tree():
		return _fail("add the recorder to the scene tree before start().")
	if get_counts == null and _scenes == null and count_scenes() != OK:
		return FAILED
	_get_counts = get_counts
	_kinds = [] if get_counts == null else _engine.invoke(get_counts, []).keys()
	_kinds_hash = _kinds.hash()
	var kinds = _kinds if _scenes == null else _scenes.names + _kinds
	var timed := []
	_timer_usec = {}
	_began_usec = {}
	for timer in timers:
		if not timer in _timer_usec:
			timed.append(timer + "_ms")
		_timer_usec[timer] = 0
		_timer_depth[timer] = 0
	if _check_kinds(kinds, timed) != OK:
		return FAILED
	_file = _create(path)
	if _file == null:
		return FAILED

	var facts = _describe_machine()
	for key in metadata:
		facts[key] = metadata[key]
	for key in facts:
		if str(facts[key]) != "":
			_file.store_line(_one_line("# %s: %s" % [key, str(facts[key]).strip_edges()]))
	var last = (["visit"] if _visits.size() > 0 else []) + (["event"] if _logs_events else [])
	_file.store_line(_csv_line(["frame"] + kinds + ["ms"] + timed + last))
	_events = ""
	_is_logged = false
	_was_paused = false
	_map_id = 0
	_ticks = 0
	_frame = -1
	_visit = -1
	_frames_left = 0
	_write()
	if _scenes != null:
		_scenes.watch(get_tree())
	# Particles update before any _process, so the stamp is taken on the tree's own signals.
	_engine.link(get_tree(), "physics_frame", self, "_on_physics_tick")
	_engine.link(get_tree(), _engine.PROCESS_SIGNAL, self, "_on_process_step")
	return OK


# Starts one of the timers that start() was given. Does nothing while nothing is recorded.
func begin(timer: String) -> void:
	if timer in _timer_usec:
		_timer_depth[timer] += 1
		if not timer in _began_usec:
			_began_usec[timer] = _engine.clock.get_ticks_usec()
	elif _file != null:
		_fail("'%s' is not among the timers that start() was given." % timer)


# Adds the time since begin() to the frame's total for that timer, if it is running. Nested pairs
# count once.
func end(timer: String) -> void:
	if not timer in _began_usec:
		return
	_timer_depth[timer] -= 1
	if _timer_depth[timer] == 0:
		_timer_usec[timer] += _engine.clock.get_ticks_usec() - _began_usec[timer]
		_began_usec.erase(timer)


# Marks the running frame, or the next one that is logged, as with "autosave".
func event(text: String) -> void:
	if _file != null and not _logs_events:
		_fail("a kind is named 'event', so events have no column. Rename the kind.")
	elif _file != null:
		_events += text if _events == "" else ";" + text


# Writes the last rows. It is called for you when the schedule ends or the game quits.
func stop() -> void:
	if _file == null:
		return
	_engine.unlink(get_tree(), "physics_frame", self, "_on_physics_tick")
	_engine.unlink(get_tree(), _engine.PROCESS_SIGNAL, self, "_on_process_step")
	if _scenes != null:
		_scenes.unwatch(get_tree())
	_write()
	_file.close()
	_file = null
	_visits = []


# The command line can start a recording, so that the game needs no code for it.
func _obey_switches() -> int:
	var given := {}
	for argument in _engine.get_arguments():
		var pair = argument.split("=", true, 1)
		if pair[0] in SWITCHES and pair.size() == 2:
			given[pair[0]] = pair[1]
		elif argument.begins_with("--framecost"):
			return _fail("'%s' should be one of %s, then '=' and a value." % [argument, SWITCHES])
	var status = OK
	if "--framecost-scenes" in given:
		status = count_scenes(Array(given["--framecost-scenes"].split(",")))
	if status == OK and "--framecost-catalogue" in given:
		status = write_catalogue(given["--framecost-catalogue"])
	if status == OK and "--framecost" in given:
		var timers = Array(given.get("--framecost-timers", "").split(",", false))
		status = start(given["--framecost"], null, {}, timers)
	return status


# Checks that each kind has a column of its own, and gives the schedule the kinds' spelling.
func _check_kinds(kinds: Array, timed: Array) -> int:
	var known := {}
	for kind in kinds:
		var lower = str(kind).to_lower()
		if lower in OWN_COLUMNS + timed or lower in known:
			return _fail("'%s' is a column already. Name each kind once." % kind)
		known[lower] = kind
	_logs_events = not "event" in known
	for visit in _visits:
		var counts := {}
		for kind in visit.counts:
			if not kind.to_lower() in known:
				return _fail("the schedule sets '%s', but the kinds are %s." % [kind, kinds])
			counts[known[kind.to_lower()]] = visit.counts[kind]
		visit.counts = counts
	return OK


# A frame starts with its first physics tick, or with its process step if it has no tick.
func _on_physics_tick() -> void:
	_ticks += 1
	if _engine.get_frame() != _engine_frame:
		_next_frame()


func _on_process_step() -> void:
	if _engine.get_frame() != _engine_frame:
		_next_frame()
	if _scenes != null:
		_scenes.begin_process_step()


func _next_frame() -> void:
	_engine_frame = _engine.get_frame()
	var tree = get_tree()
	# A paused game keeps its entities, but they do no work.
	var is_paused = tree.paused or Engine.time_scale == 0
	# `delta` is smoothed, clipped and a frame late, so the clock is read instead.
	var now_usec = _engine.clock.get_ticks_usec()
	for timer in _began_usec:
		_timer_usec[timer] += now_usec - _began_usec[timer]
		_began_usec[timer] = now_usec
	if _is_logged and not is_paused:
		_add_row(now_usec - _stamp_usec)
	for timer in _timer_usec:
		_timer_usec[timer] = 0
	_frame += 1
	_stamp_usec = now_usec
	_is_logged = not is_paused
	if _was_paused and not is_paused:
		_mark("unpaused")
	_was_paused = is_paused
	var map = tree.current_scene
	if map != null and map.get_instance_id() != _map_id:
		_enter_map(map)
	if _frame == TICK_CHECK_FRAMES:
		_check_ticks()
	if now_usec - _written_usec >= WRITE_EVERY_USEC:
		_write()
	if _visits.size() > 0 and not is_paused:
		_follow_schedule()
	if _scenes != null:
		_scenes.begin_frame()


# An event of the recorder's own.
func _mark(text: String) -> void:
	if _logs_events:
		event(text)


# The event tells `fit` that this scene's column is no kind, and that the overhead may change here.
func _enter_map(map: Node) -> void:
	if _map_id != 0 or _scenes != null:
		_mark("map=" + map.get(_engine.SCENE_PROPERTY).trim_prefix("res://"))
	_map_id = map.get_instance_id()


func _check_ticks() -> void:
	var ticks = float(_ticks) / _frame
	if abs(ticks - 1) > TICK_TOLERANCE:
		_mark("physics_ticks=%.3f" % ticks)
		push_warning("framecost: physics ticks %.2f times a frame. Use --fixed-fps 60." % ticks)


func _add_row(frame_usec: int) -> void:
	var counts = [] if _get_counts == null else _ask_for_counts()
	if _scenes != null:
		counts = _scenes.counts + counts
	if counts != _counts:
		_counts = counts
		# str() of the whole array is twice as fast as any other way. It leaves a space after each
		# comma, which readers pass over, and which would take as long again to remove.
		var text = str(counts)
		_count_cells = text.substr(1, text.length() - 2)
	var row = str(_frame, ",", _count_cells, "," if counts else "", frame_usec / 1000.0)
	for timer in _timer_usec:
		row += str(",", _timer_usec[timer] / 1000.0)
	if _visits.size() > 0:
		row += str(",", _visit)
	if _events != "":
		row += "," + _csv_line([_events])
		_events = ""
	elif _logs_events:
		row += ","
	_rows.append(row)


func _ask_for_counts() -> Array:
	var by_kind = _engine.invoke(_get_counts, [])
	if by_kind.keys().hash() == _kinds_hash:
		return by_kind.values()
	if not _has_warned and not (by_kind.size() == _kinds.size() and by_kind.has_all(_kinds)):
		_has_warned = true
		_fail("the kinds differ from those at start(). New ones are left out, missing ones nan.")
	var counts := []
	for kind in _kinds:
		counts.append(by_kind.get(kind, NAN))
	return counts


func _follow_schedule() -> void:
	while _frames_left == 0:
		_visit += 1
		if _visit == _visits.size():
			stop()
			emit_signal("finished")
			return
		_frames_left = _visits[_visit].settle + _visits[_visit].frames
		_engine.invoke(_set_counts, [_visits[_visit].counts])
		if _file == null:
			return  # The game has stopped the recording.
	_is_logged = _frames_left <= _visits[_visit].frames
	_frames_left -= 1


func _write() -> void:
	for row in _rows:
		_file.store_line(row)
	_engine.flush(_file)
	_rows.clear()
	_written_usec = _stamp_usec


# A new file, or null after printing why not.
func _create(path: String):
	if _engine.file_exists(path):
		_fail("%s exists. Move it away, or choose another name." % path)
		return null
	var file = _engine.open_to_write(path)
	if file == null:
		_fail("cannot write '%s'." % path)
	return file


func _one_line(text: String) -> String:
	return text.replace("\n", " ").replace("\r", " ")


func _csv_line(cells: Array) -> String:
	var line := ""
	for cell in cells:
		var text = _one_line(str(cell))
		if "," in text or '"' in text:
			text = '"%s"' % text.replace('"', '""')
		line += "," + text
	return line.trim_prefix(",")


# What tells captures apart, with nothing that names a person or a host.
func _describe_machine() -> Dictionary:
	var now = _engine.get_utc()
	var date = [now.year, now.month, now.day, now.hour, now.minute, now.second]
	var random = RandomNumberGenerator.new()
	random.randomize()
	var unique = [date, OS.get_process_id(), _engine.clock.get_ticks_usec(), random.randi()]
	return {
		"framecost": 1,
		"platform": OS.get_name(),
		"config": "debug" if OS.is_debug_build() else "release",
		"build": OS.get_environment("FRAMECOST_BUILD"),
		"engine": "Godot " + Engine.get_version_info().string,
		"cpu": _engine.get_cpu(),
		"date": "%04d-%02d-%02dT%02d:%02d:%02d+00:00" % date,
		"csvid": str(unique).md5_text(),
	}


func _fail(cause: String) -> int:
	push_error("framecost: " + cause)
	return FAILED
