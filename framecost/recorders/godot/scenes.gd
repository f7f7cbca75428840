# The project's scenes: how many instances of each are in the tree, and what each holds.
# This file is valid in both Godot 3 and Godot 4.

const EXTENSIONS = ["tscn", "scn", "escn", "glb", "gltf", "fbx", "dae", "blend"]
const TRAITS = [
	"nodes", "scripts", "triangles", "materials", "bones", "particles", "lights", "bodies"
]
# Godot 3 names its 3D classes without the suffix.
const CLASSES = {
	"lights": ["Light", "Light2D", "Light3D"],
	"bodies": ["CollisionObject", "CollisionObject2D", "CollisionObject3D"],
	"particles": [
		"Particles", "Particles2D", "GPUParticles2D", "GPUParticles3D",
		"CPUParticles", "CPUParticles2D", "CPUParticles3D"
	]
}

# Paths without "res://". A scene comes before those that it contains, so that `fit` can name the
# cost of an enemy and its gun, which come and go together, after the enemy.
var names := []
# The instances that run in this frame: the more of those at its start and at its process step.
# One that is freed has had its turn by then, and one that is added in _process has not.
var counts := []

var _engine
var _in_tree := []
var _changed_columns := {}
var _column_of_path := {}
var _column_of_node := {}


func _init(engine, patterns: Array) -> void:
	_engine = engine
	var found := {}
	_find("", patterns, found)
	var sorted = found.keys()
	sorted.sort()
	var seen := {}
	for i in range(sorted.size()):
		_add_after_parts(sorted[-1 - i], found, seen)
	for scene in names:
		_column_of_path["res://" + scene] = counts.size()
		counts.append(0)
		_in_tree.append(0)


# Walks the tree once. From then on, the tree's signals keep the counts.
func watch(tree: SceneTree) -> void:
	_column_of_node.clear()
	for column in range(counts.size()):
		_in_tree[column] = 0
		_changed_columns[column] = true
	for node in _list_nodes(tree.root, []):
		if node.is_inside_tree():
			_on_node_added(node)
	_engine.link(tree, "node_added", self, "_on_node_added")
	_engine.link(tree, "node_removed", self, "_on_node_removed")


func unwatch(tree: SceneTree) -> void:
	_engine.unlink(tree, "node_added", self, "_on_node_added")
	_engine.unlink(tree, "node_removed", self, "_on_node_removed")


func begin_frame() -> void:
	for column in _changed_columns:
		counts[column] = _in_tree[column]
	_changed_columns.clear()


func begin_process_step() -> void:
	for column in _changed_columns:
		if _in_tree[column] > counts[column]:
			counts[column] = _in_tree[column]


# The catalogue's rows, with their header. A scene's category is its folder, and its traits leave
# out the parts that have rows of their own.
func list_traits() -> Array:
	var rows := [["asset", "category"] + TRAITS]
	for scene in names:
		var packed = load("res://" + scene)
		var root = _engine.instantiate(packed) if packed is PackedScene else null
		if root == null:
			push_error("framecost: %s cannot be loaded, so the catalogue leaves it out." % scene)
			continue
		var sums := {}
		for column in TRAITS:
			sums[column] = 0
		for node in _list_nodes(root, names):
			_add_traits(node, sums)
		root.free()
		rows.append([scene, "res://" + scene.get_base_dir()] + sums.values())
	return rows


func _on_node_added(node: Node) -> void:
	var path = node.get(_engine.SCENE_PROPERTY)
	if path == "":
		return
	var column = _column_of_path.get(path)
	if column == null:
		# One with an owner is a part of another scene, whose cost includes it.
		if node.owner == null:
			_column_of_path[path] = -1
			push_warning("framecost: %s is not among the scenes that are counted." % path)
	elif column >= 0 and not node.get_instance_id() in _column_of_node:
		_column_of_node[node.get_instance_id()] = column
		_in_tree[column] += 1
		_changed_columns[column] = true


func _on_node_removed(node: Node) -> void:
	var id = node.get_instance_id()
	if id in _column_of_node:
		_in_tree[_column_of_node[id]] -= 1
		_changed_columns[_column_of_node[id]] = true
		_column_of_node.erase(id)


func _find(folder: String, patterns: Array, found: Dictionary) -> void:
	var directory = _engine.list_directory("res://" + folder)
	if directory == null or directory.file_exists(".gdignore"):
		return
	var entry = directory.get_next()
	while entry != "":
		# An exported game holds these in place of its scenes.
		var path = folder + entry.trim_suffix(".remap").trim_suffix(".import")
		if directory.current_is_dir():
			if not entry.begins_with("."):
				_find(folder + entry + "/", patterns, found)
		elif path.get_extension().to_lower() in EXTENSIONS:
			for pattern in patterns:
				if path.matchn(pattern.trim_prefix("res://")):
					found[path] = true
		entry = directory.get_next()


# A topological sort. It reads only the head of each scene's file.
func _add_after_parts(scene: String, found: Dictionary, seen: Dictionary) -> void:
	if scene in seen or not scene in found:
		return
	seen[scene] = true
	for dependency in ResourceLoader.get_dependencies("res://" + scene):
		_add_after_parts(dependency.split("res://")[-1], found, seen)
	names.push_front(scene)


# A node and all below it, except the instances of these scenes.
func _list_nodes(root: Node, left_out: Array) -> Array:
	var nodes := [root]
	for child in root.get_children():
		if not child.get(_engine.SCENE_PROPERTY).trim_prefix("res://") in left_out:
			for node in _list_nodes(child, left_out):
				nodes.append(node)
	return nodes


func _add_traits(node: Node, sums: Dictionary) -> void:
	sums["nodes"] += 1
	sums["scripts"] += int(node.get_script() != null)
	for column in CLASSES:
		for type in CLASSES[column]:
			if node.is_class(type):
				sums[column] += node.get("amount") if column == "particles" else 1
	if node.has_method("get_bone_count"):
		sums["bones"] += node.call("get_bone_count")
	var many = node.get("multimesh")
	var mesh = many.mesh if many is MultiMesh else node.get("mesh")
	if mesh is Mesh:
		var copies = many.instance_count if many is MultiMesh else 1
		sums["triangles"] += copies * int(mesh.get_faces().size() / 3.0)
		sums["materials"] += mesh.get_surface_count()
