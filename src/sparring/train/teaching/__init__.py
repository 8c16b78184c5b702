"""The teaching study: does a learner gain most from the environments whose hints lift it most?"""

from sparring.schema import as_list
from sparring.train import TrainingProtocol, journal
from sparring.train.inputs import check_config, named_packs
from sparring.train.settings import PATHS, Sources
from sparring.train.suites import AFTER, BEFORE
from sparring.train.teaching import inputs, method, report

PROTOCOL = TrainingProtocol(
    name="teach",
    settings=inputs.StudySettings,
    run=method.teach,
    metrics=[AFTER, BEFORE, method.PLAIN, method.HINTED],
    trains=True,
    own_table=inputs.own_table,
    check_config=lambda config, settings: check_config(config, settings.train),
    paths=("environments", *(f"train.{key}" for key in PATHS)),
    private_files=lambda settings: [*as_list(settings.environments), *named_packs(settings.train)],
    sources=Sources,
    read_sources=inputs.read_sources,
    prepare_folder=journal.prepare,
    locks=inputs.locks,
    report=report.findings,
    rollouts=None,
    save=report.save_copies,
    writes=("sets",),
)
