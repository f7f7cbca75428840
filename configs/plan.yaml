# framecost plan -c configs/plan.yaml -o reports/plan
ranges:
  enemies: 0..200
  projectiles: 0..1000
  lights: 4..24
  players: 4 # held still
seconds: 180
frame_ms: 12 # about how long a frame takes, to turn seconds into frames
settle: 20 # frames that pass unlogged after each change of counts
seed: 0
