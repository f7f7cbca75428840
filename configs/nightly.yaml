# The settings of a nightly gate, for fit, compare, history and accept. See docs/nightly.md.

min_percent: 2       # a rise fails from this share of the frame
detect_percent: 10   # a pass rules out a frame that is this much slower
noise_percent: 2.2   # how far calm runs of one build differ, until a history has measured it

# With a target, a run that newly breaks it fails too, whatever the cause. Scenes and owners are
# checked as well: see budget.yaml.
fps: 60
percentile: 95

# jobs: 8                              # captures to read at once; every core if left out
# scheduler: tcp://build-farm:8786     # or read them on a Dask cluster
# skip_bad: true                       # let a build pass although some files cannot be read
