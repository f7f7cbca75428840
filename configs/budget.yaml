# A frame budget for the game in captures/godot_play.csv. See docs/budgets.md.
#   framecost fit captures/godot_play.csv -c configs/budget.yaml -o reports/godot
#   framecost budget reports/godot -c configs/budget.yaml

fps: 90            # or `ms: 11.1`
reserve: 10%       # kept back for what is not in the game yet; a plain number is in ms
percentile: 95     # this share of the frames must fit; or `mean`

# A platform that runs at another rate, by its `platform` label.
# platform_fps: {Switch: 30}

# The most memory, where the captures log it. See docs/memory.md.
# memory: 2 GB
# platform_memory: {Switch: {heap_mb: 900 MB}}

# A kind that a scene leaves out follows the others, as it did in the capture.
scenes:
  Village: {models: 2500, actors: 130, bodies: 220, emitters: 20}
  Market: {models: 3300, actors: 200, bodies: 300, emitters: 27}
  Siege: {models: 4200, actors: 330, bodies: 480, emitters: 42}

# A platform's own counts, laid over the scene of that name.
# platform_scenes: {Switch: {Siege: {actors: 200}}}

# An allowance is in ms of the mean steady frame, or a share of the budget such as 20%. Give one
# for every thread, or name threads, as in `allowance: {GameThreadTime: 2, GPUTime: 0.5}`.
# Kinds may be globs. An owner may also have `timers`, asset `groups`, `overhead: true`, and
# `platform_allowance: {Switch: 8}`.
owners:
  AI: {kinds: actors, allowance: 4}
  Physics: {kinds: bodies, allowance: 3}
  Art: {kinds: [models, emitters], allowance: 4.5}

# What a cut list must leave, and which kinds it takes first: those with the lowest priority.
# floors: {actors: 250, models: 60%}
# priorities: {emitters: -1}

# The models of an earlier build, to show the change since.
# earlier: reports/last_milestone
