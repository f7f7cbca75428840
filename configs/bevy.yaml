# Reads the output of Bevy's LogDiagnosticsPlugin, with FrameTimeDiagnosticsPlugin and
# EntityCountDiagnosticsPlugin added to the app:
#
#   framecost fit captures/formats/bevy.log -c configs/bevy.yaml
#
# Each pattern is a regular expression, and each named group becomes a column. A line that gives
# the time makes a row; the other values come from the lines that were logged with it.
patterns:
  # The unit is inside the group, because older versions print seconds and newer ones ms.
  - 'frame_time\s*:\s*(?P<frame_time>[\d.]+m?s)'
  - 'entity_count\s*:\s*(?P<entities>[\d.]+)'
