# Logs each frame's wall time and entity counts, as a capture that framecost reads (Godot 3).
#
#     FrameCost.start("user://capture.csv", funcref(self, "counts"), {"build": "1.4.2"})
#
# where counts() returns a dictionary such as {"actors": 200, "lights": 12}. To run a file from
# `framecost plan`, call follow() before start(). Both return OK, or an error after printing why.
#
# To time systems, give start() their names as well, and call begin("ai") and end("ai") round each.
extends Node

signal finished

# A killed game loses at most this much of its capture.
const WRITE_EVERY_USEC = 500000
const OWN_COLUMNS = ["frame", "ms", "visit", "settle", "frames"]

var _file: File
var _get_counts: FuncRef
var _set_counts: FuncRef
var _kinds := []
var _timer_usec := {}
var _began_usec := {}
var _rows := PoolStringArray()
var _row_end := ""  # Empty while the running frame is not to be logged.
var _frame := -1
var _engine_frame := -1
var _stamp_usec := 0
var _written_usec := 0

var _visits := []
var _visit := -1
var _frames_left := 0


# Reads a schedule. `set_counts` is called with a dictionary of counts as each visit begins.
func follow(path: String, set_counts: FuncRef) -> int:
	if _file != null:
		return _fail("call follow() before start().")
	var file := File.new()
	if file.open(path, File.READ) != OK:
		return _fail("cannot read the schedule %s." % path)
	# Spreadsheets in much of Europe save with semicolons.
	var separator := ";" if file.get_line().to_lower().begins_with("settle;") else ","
	file.seek(0)
	var header := Array(file.get_csv_line(separator))
	var visits := []
	var line := 1
	while not file.eof_reached():
		var cells := file.get_csv_line(separator)
		line += 1
		if cells.join("").strip_edges() == "":
			continue
		var numbers := []
		for cell in cells:
			if cell.strip_edges().is_valid_integer() and int(cell) >= 0:
				numbers.append(int(cell))
		if numbers.size() != cells.size() or cells.size() != header.size() or cells.size() < 2:
			return _fail("%s, line %d: should be %d whole numbers." % [path, line, header.size()])
		var counts := {}
		for column in range(2, header.size()):
			counts[header[column].strip_edges()] = numbers[column]
		visits.append({"settle": numbers[0], "frames": numbers[1], "counts": counts})
	if visits.empty() or header[0].to_lower() != "settle" or header[1].to_lower() != "frames":
		return _fail("%s is not a schedule. Write one with 'framecost plan -o DIR'." % path)
	_visits = visits
	_set_counts = set_counts
	return OK


# Logs from the next frame on, to a new file: an existing one is never replaced.
func start(path: String, get_counts: FuncRef, metadata := {}, timers := []) -> int:
	if _file != null:
		return _fail("already recording. Call stop() first.")
	if not is_inside_tree():
		return _fail("add the recorder to the scene tree before start().")
	_get_counts = get_counts
	_kinds = get_counts.call_func().keys()
	var timed := []
	_timer_usec = {}
	_began_usec = {}
	for timer in timers:
		if not timer in _timer_usec:
			timed.append(timer + "_ms")
		_timer_usec[timer] = 0
	var known := {}
	for kind in _kinds:
		if kind.to_lower() in OWN_COLUMNS + timed or kind.to_lower() in known:
			return _fail("'%s' is a column of the capture. Give that kind another name." % kind)
		known[kind.to_lower()] = kind
	for visit in _visits:
		var counts := {}
		for kind in visit.counts:
			if not kind.to_lower() in known:
				return _fail("the schedule sets '%s', but the kinds are %s." % [kind, _kinds])
			counts[known[kind.to_lower()]] = visit.counts[kind]
		visit.counts = counts
	var file := File.new()
	if file.file_exists(path):
		return _fail("%s exists. Move it away, or choose another name." % path)
	Directory.new().make_dir_recursive(path.get_base_dir())
	if file.open(path, File.WRITE) != OK:
		return _fail("cannot write %s." % path)

	var facts := _machine()
	for key in metadata:
		facts[key] = metadata[key]
	for key in facts:
		if str(facts[key]) != "":
			file.store_line("# %s: %s" % [key, str(facts[key]).strip_escapes().strip_edges()])
	var last_columns := [] if _visits.empty() else ["visit"]
	file.store_csv_line(PoolStringArray(["frame"] + _kinds + ["ms"] + timed + last_columns))
	_file = file
	_row_end = ""
	_frame = -1
	_visit = -1
	_frames_left = 0
	_write()
	# Particles update before any _process, so the stamp is taken on the tree's own signals.
	get_tree().connect("physics_frame", self, "_on_tick")
	get_tree().connect("idle_frame", self, "_on_tick")
	return OK


# Starts one of the timers that start() was given. Does nothing while nothing is recorded.
func begin(timer: String) -> void:
	if timer in _timer_usec:
		_began_usec[timer] = _began_usec.get(timer, OS.get_ticks_usec())
	elif _file != null:
		_fail("'%s' is not among the timers that start() was given." % timer)


# Adds the time since begin() to the frame's total for that timer, if it is running.
func end(timer: String) -> void:
	if timer in _began_usec:
		_timer_usec[timer] += OS.get_ticks_usec() - _began_usec[timer]
		_began_usec.erase(timer)


# Writes the last rows. It is called for you when the schedule ends or the game quits.
func stop() -> void:
	if _file == null:
		return
	get_tree().disconnect("physics_frame", self, "_on_tick")
	get_tree().disconnect("idle_frame", self, "_on_tick")
	_write()
	_file.close()
	_file = null
	_visits = []


func _exit_tree() -> void:
	stop()


# A frame starts with its first physics tick, or with its idle step if it has no tick.
func _on_tick() -> void:
	if Engine.get_idle_frames() != _engine_frame:
		_engine_frame = Engine.get_idle_frames()
		_next_frame()


func _next_frame() -> void:
	# `delta` is smoothed, clipped and a frame late, so the clock is read instead.
	var now_usec := OS.get_ticks_usec()
	for timer in _began_usec:
		_timer_usec[timer] += now_usec - _began_usec[timer]
		_began_usec[timer] = now_usec
	if _row_end != "":
		var counts: Dictionary = _get_counts.call_func()
		var cells := [_frame]
		for kind in _kinds:
			cells.append(counts[kind])
		cells.append((now_usec - _stamp_usec) / 1000.0)
		for timer in _timer_usec:
			cells.append(_timer_usec[timer] / 1000.0)
		_rows.append(PoolStringArray(cells).join(",") + _row_end)
	for timer in _timer_usec:
		_timer_usec[timer] = 0
	_frame += 1
	_stamp_usec = now_usec
	if now_usec - _written_usec >= WRITE_EVERY_USEC:
		_write()
	if _visits.empty():
		_row_end = "\n"
	else:
		_follow_schedule()


func _follow_schedule() -> void:
	while _frames_left == 0:
		_visit += 1
		if _visit == _visits.size():
			stop()
			emit_signal("finished")
			return
		_frames_left = _visits[_visit].settle + _visits[_visit].frames
		_set_counts.call_func(_visits[_visit].counts)
	_row_end = ",%d\n" % _visit if _frames_left <= _visits[_visit].frames else ""
	_frames_left -= 1


func _write() -> void:
	_file.store_string(_rows.join(""))
	# File has no flush() before Godot 3.3, but a seek hands its buffer to the system.
	_file.seek_end()
	_rows = PoolStringArray()
	_written_usec = _stamp_usec


# What tells captures apart, with nothing that names a person or a host.
func _machine() -> Dictionary:
	var now := OS.get_datetime(true)
	var date := [now.year, now.month, now.day, now.hour, now.minute, now.second]
	var random := RandomNumberGenerator.new()
	random.randomize()
	return {
		"framecost": 1,
		"platform": OS.get_name(),
		"config": "debug" if OS.is_debug_build() else "release",
		"build": OS.get_environment("FRAMECOST_BUILD"),
		"engine": "Godot " + Engine.get_version_info().string,
		"cpu": _cpu(),
		"date": "%04d-%02d-%02dT%02d:%02d:%02d+00:00" % date,
		"csvid": str([date, OS.get_process_id(), OS.get_ticks_usec(), random.randi()]).md5_text(),
	}


func _cpu() -> String:
	var listing := File.new()
	if listing.open("/proc/cpuinfo", File.READ) == OK:
		while not listing.eof_reached():
			var line := listing.get_line()
			if line.begins_with("model name"):
				return line.split(":", true, 1)[1]
	return OS.get_environment("PROCESSOR_IDENTIFIER")


func _fail(cause: String) -> int:
	push_error("framecost: " + cause)
	return FAILED
