# An agent that walks to a goal and steers round the pillars on its way.
extends Spatial

var pillars := []
var goal := Vector3()
var velocity := Vector3()


func _process(_delta: float) -> void:
	var here := translation
	if here.distance_to(goal) < 2.0:
		goal = Vector3(rand_range(-50, 50), 0, rand_range(-50, 50))
	var steering := (goal - here).normalized()
	for pillar in pillars:
		var away: Vector3 = here - pillar
		steering += away.normalized() / (1.0 + away.length_squared())
	velocity = velocity.linear_interpolate(steering * 5.0, 0.1)
	translation = here + velocity / 60.0
