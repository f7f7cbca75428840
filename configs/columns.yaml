# Chooses columns and rows, for captures where the automatic choice is not the one you want:
#
#   framecost fit captures/formats/unreal.csv -c configs/columns.yaml
#
# Names match in any case. `framecost inspect CAPTURE` lists them.

# The frame time first, then any threads.
time: [FrameTime, GameThreadTime]

# Counts under your own names. Each is one column, or the sum of several columns or globs.
kinds:
  enemies: ActorCount/Enemy*
  lights: [ActorCount/*Light]

# Counts that keep their columns' names; a glob gives one count for each column that it matches.
# count: [Ticks/*]

# Keep the rows or captures that have these values, in a column or in the metadata.
where:
  config: Development

# by: platform                   # One model for each value.
# between: [Wave/Start, 5000]    # Events or frame numbers.
# unit: us                       # ms, us, ns, s or fps, where the time column does not say.
# decimal: comma                 # Or point, where 1,234 could be read both ways.
# weight: samples                # How many frames each row stands for.
# from_path: "{enemies}_enemies" # Counts in the names of files or folders.
# counts_from: counts.csv        # Counts for each file, frame or time.
# counts_offset: 2.5             # Seconds to add to that file's clock to get the capture's.
# absent: unchanged              # Or zero: an asset that a frame of a long table does not list.
