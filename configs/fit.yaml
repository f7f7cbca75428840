# Options for `framecost fit captures/godot_play.csv -c configs/fit.yaml`.
# Any option can stand here under its own name. The command line overrides this file.

time: ms                                   # the frame time; a list adds threads
count: [models, actors, bodies, emitters]  # without it, the counts are recognised

shape:            # growth laws that you know; the others are chosen from the data
  models: linear
pin:              # costs in ms that you know; `overhead: 0` fits without an intercept
  bodies: 0.0042
# equal: [[wolves, bears]]   # kinds that share one cost
# non_negative: true         # hold at zero what would come out below it
# method: ols                # the textbook fit of every row, with no cleaning

label:            # stored in the model, and shown beside every verdict
  platform: Linux
  test: arena
