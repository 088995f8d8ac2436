"""The names from `tables/` that users import from `cuelab.experiments`."""

from ...tables.event_files import read_events as read_events
from ...tables.importing.converting import import_trials as import_trials
from ...tables.importing.draft import draft_map as draft_map
from ...tables.reader import read_table as read_table
from ...tables.trials import as_trials as as_trials
from ...tables.trials import read_people as read_people
from ...tables.trials import read_trials as read_trials
from ...tables.trials import score_choices as score_choices
from ...tables.weight_files import load_weights as load_weights
from ...tables.weight_files import save_weights as save_weights
from ...tables.writer import write_table as write_table
