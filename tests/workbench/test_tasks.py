import threading

from earwitness.base.errors import AudioError
from earwitness.base.progress import track
from earwitness.workbench.tasks import Plan, Tasks


def finished(tasks):
    assert all(task.ended.wait(20) for task in tasks.all().values() if task.status != "cancelled")
    return {slot: (task.status, task.result or task.problem) for slot, task in tasks.all().items()}


def test_planned_work_waits_for_what_was_asked_unless_its_exhibit_is_in_view():
    tasks, order, gate = Tasks(lambda: None), [], threading.Event()
    tasks.start("asked", Plan("asked", lambda: gate.wait(20) and order.append("asked")))
    tasks.focus = "c"
    tasks.plan({name: Plan(name, lambda name=name: order.append(name), exhibit=name) for name in "abc"})
    assert tasks.all()["c"].ended.wait(20)
    gate.set()
    finished(tasks)
    assert order == ["c", "asked", "a", "b"]


def test_work_is_done_again_only_on_another_basis():
    tasks, runs = Tasks(lambda: None), []
    for basis in (1, 1, 2):
        tasks.plan({"a": Plan("a", lambda basis=basis: runs.append(basis), basis)})
        finished(tasks)
    tasks.plan({})
    assert runs == [1, 2] and not tasks.all()


def test_a_cancel_stops_the_work_at_its_next_step_and_a_failure_becomes_a_line():
    tasks, halfway, gate, steps = Tasks(lambda: None), threading.Event(), threading.Event(), []

    def long():
        for step in track(range(9), "Counting"):
            steps.append(step)
            if step == 3:
                halfway.set()
                gate.wait(20)

    def refused():
        raise AudioError("a.wav", "is empty")

    plans = {"long": Plan("long", long), "refused": Plan("r", refused), "broken": Plan("b", lambda: 1 / 0)}
    tasks.plan(plans)
    assert halfway.wait(20) and tasks.all()["long"].progress == ("Counting", 3, 9)
    tasks.cancel("long")
    gate.set()
    tasks.plan(plans)
    assert tasks.all()["long"].ended.wait(20) and steps == [0, 1, 2, 3]
    assert finished(tasks) == {
        "long": ("cancelled", ""),
        "refused": ("failed", "a.wav: is empty"),
        "broken": ("failed", "an unexpected error stopped this (ZeroDivisionError: division by zero)"),
    }
