"""Writes the first inputs for fuzz_profile into the folder given."""
import json
import sys
from pathlib import Path

import profiles

for name, profile in [("timer", profiles.with_story(profiles.game())),
                      ("hardware", profiles.with_misses(profiles.game(), profiles.HARDWARE))]:
    (Path(sys.argv[1]) / name).write_text(json.dumps(profile, separators=(",", ":")))
