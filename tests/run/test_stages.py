"""Schedules, changes of course, branches and annealing, with the task that compiles nothing."""

import shutil

import pytest

import zero
from tests.run import fake
from tests.run.fake import FAKE, train
from tests.runs import contents, metrics
from zero.run.budget import Budget
from zero.run.storage import Counters

# An iteration of the fake is half a teraflop, and logs the step size that it was given.
STAGED = FAKE.replace(schedule=["2 learner.learning-rate=0.2", "1 learner.learning_rate=0.1"])
SLOWER = {"learner": {"learning_rate": 0.5}}
FIRST = FAKE.learner.learning_rate


def column(run_dir, name):
    return [line[name] for line in metrics(run_dir)]


@pytest.mark.parametrize("stops", [(), (2,), (3, 4)])
def test_each_stage_begins_at_its_teraflops_wherever_the_run_was_stopped(stops, fake_run, tmp_path):
    for iterations in (*stops, 6):
        train(STAGED.replace(iterations=iterations), tmp_path)
    assert column(tmp_path, "rate") == [FIRST, FIRST, 0.1, 0.1, 0.2, 0.2]
    assert column(tmp_path, "stage") == [1, 1, 2, 2, 3, 3]
    # The fake's loss depends on its weights and its whole window, and not on the step size.
    assert column(tmp_path, "loss") == column(fake_run, "loss")


def test_stages_to_come_may_change_but_not_those_that_have_begun(tmp_path):
    train(STAGED.replace(iterations=3), tmp_path)
    before = contents(tmp_path)
    for schedule in ([], ["1 learner.learning_rate=0.3"], [*STAGED.schedule, "0.5 seed=1"]):
        with pytest.raises(
            zero.ZeroError, match=r"begun these stages: 1 learner.learning_rate=0.1"
        ):
            train(STAGED.replace(schedule=schedule), tmp_path)
    assert contents(tmp_path) == before
    train(STAGED.replace(schedule=[STAGED.schedule[1], "2.5 learner.learning_rate=0.3"]), tmp_path)
    assert column(tmp_path, "rate")[3:] == [0.1, 0.1, 0.3]


def test_a_presets_stages_run_among_the_users_own(tmp_path):
    later, earlier = STAGED.schedule
    train(FAKE.replace(preset_schedule=[later], schedule=[earlier], iterations=6), tmp_path)
    assert column(tmp_path, "rate") == [FIRST, FIRST, 0.1, 0.1, 0.2, 0.2]


@pytest.mark.parametrize(
    ("changes", "boards"),
    [
        ({"seed": 1, "search": {"simulations": 64}}, [19, 9, 13, 19]),
        ({"size": 13}, [13]),
        ({"selfplay": {"sizes": [19]}}, [19]),
        ({"network": {"blocks": 20}}, [19]),
        ({"init_from": "default"}, [19]),
    ],
)
def test_choosing_the_network_or_the_boards_drops_the_presets_stages(changes, boards):
    stages = zero.preset("tpu-19x19", **changes).of_each_stage()
    assert [stage.round_sizes for stage in stages] == [(size,) for size in boards]


def test_a_new_stage_outlasts_its_command_and_is_added_once(tmp_path):
    train(STAGED.replace(iterations=3), tmp_path)
    train(STAGED.replace(iterations=3), tmp_path, new_stage=SLOWER)
    train(STAGED.replace(iterations=5), tmp_path)
    train(STAGED, tmp_path, new_stage=SLOWER)
    assert column(tmp_path, "rate") == [FIRST, FIRST, 0.1, 0.5, 0.2, 0.2]
    assert column(tmp_path, "stage") == [1, 1, 2, 3, 4, 4]
    assert column(tmp_path, "teraflops") == [0.5, 1, 1.5, 2, 2.5, 3]


def test_a_damaged_checkpoint_goes_back_to_an_earlier_stage(tmp_path):
    train(STAGED, tmp_path)
    whole = metrics(tmp_path)
    for file in (tmp_path / "checkpoints/000006").rglob("d/*"):
        file.write_bytes(b"")
    train(STAGED, tmp_path)
    assert metrics(tmp_path) == whole


def test_a_branch_goes_on_as_its_source_would_and_leaves_it_alone(fake_run, tmp_path):
    before, longer = contents(fake_run), FAKE.replace(iterations=9)
    train(longer, whole := tmp_path / "whole")
    for iterations in (8, 9):
        config = FAKE.replace(iterations=iterations)
        train(config, branch := tmp_path / "branch", branch_from=fake_run, new_stage=SLOWER)
    assert column(branch, "loss") == column(whole, "loss")
    assert column(branch, "rate") == [FIRST] * 6 + [0.5] * 3
    assert contents(fake_run) == before


def test_there_is_no_going_on_from_a_run_that_is_not_there(fake_run, tmp_path):
    for course in ({"branch_from": tmp_path / "absent"}, {"new_stage": SLOWER}):
        with pytest.raises(zero.ZeroError, match="there is no run in"):
            train(FAKE, tmp_path / "run", **course)
    with pytest.raises(zero.ZeroError, match="size is 9, not 7"):
        train(FAKE.replace(size=7), tmp_path / "run", branch_from=fake_run)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("stage", "cause"),
    [
        ("network.blocks=6", "a stage is written as in"),
        ("100", "a stage is written as in"),
        ("nan seed=1", "a stage is written as in"),
        ("1 network.block=6", "network.block is not a setting"),
        ("1 network.blocks=many", "expected a whole number, not 'many'"),
        ("1 network.blocks=3", "at 1 teraflops, network.blocks can't go from 4 to 3"),
        ("1 size=13", "size can't change"),
        ("1 learner.reuse=0", "learner.reuse must be at least"),
    ],
)
def test_a_mistake_in_a_schedule_is_named(stage, cause):
    with pytest.raises(zero.ZeroError, match=cause):
        FAKE.replace(schedule=[stage])


def test_a_bad_new_stage_changes_nothing(fake_run, tmp_path):
    run_dir = shutil.copytree(fake_run, tmp_path / "run")
    with pytest.raises(zero.ZeroError, match="can only grow"):
        train(FAKE, run_dir, new_stage={"network": {"channels": 8}})
    assert contents(run_dir) == contents(fake_run)


def test_the_step_size_falls_before_a_budget_ends_and_returns_when_it_is_raised(tmp_path):
    config = FAKE.replace(learner={"annealed_share": 0.5})
    for teraflops in (4, 8):
        fake.train(config.replace(teraflops=teraflops), tmp_path)
    falling = [1, 1, 1, 1, 1, 0.75, 0.5, 0.25]
    assert column(tmp_path, "step_scale") == [*falling, *(n / 8 for n in range(8, 0, -1))]


def test_annealing_follows_the_nearest_budget_and_never_a_count_of_iterations():
    so_far = Counters(iteration=9, seconds=54, teraflops=1)
    assert Budget(FAKE.replace(minutes=1, teraflops=9)).step_scale(so_far, 0.4) == pytest.approx(
        0.25
    )
    assert Budget(FAKE.replace(minutes=1)).step_scale(so_far, 0) == 1
    assert Budget(FAKE.replace(iterations=10)).step_scale(so_far, 0.4) == 1
