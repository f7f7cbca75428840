time: ms
count: [models, actors, bodies, emitters]
kinds: {}
unit: ms
between: [100, 5000]
where: {platform: Linux}
method: auto
shape: {models: linear}
pin: {bodies: 0.0042}
equal: [[models, emitters]]
non_negative: no
label: {test: arena}
fps: 60
platform_fps: {Switch: 30}
reserve: 10%
percentile: 95
scenes:
  siege: {actors: 300, emitters: 40}
owners:
  AI: {kinds: [actors], allowance: 4 ms}
min_percent: 2
detect_percent: 10
ranges: {actors: 0..300}
seconds: 60
jobs: 2
skip_bad: no
