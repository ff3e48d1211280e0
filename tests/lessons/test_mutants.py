"""Mutation testing of the exercises' inputs.

Each lesson's model solution is mutated mechanically. A mutant changes behaviour if its rows differ
from the model's on a set of legal inputs that shares no code with the exercises' generators. Every
such mutant must also differ on the exercise's own inputs. HYPOTHESIS_PROFILE=thorough uses ten
times as many legal inputs, and also gives each mutant to the checker.
"""

import ast
import os
import random
import symtable
import sys
from collections import Counter
from dataclasses import replace
from functools import cache, partial
from types import ModuleType

import nbformat
import pytest
from mutator import generate_mutants, overwrite_field

import mrteach as mr
from mrteach.bundled import NOTEBOOKS
from mrteach.course.exercises import advanced_joins, basic_joins

IS_THOROUGH = os.environ.get("HYPOTHESIS_PROFILE") == "thorough"
LEGAL_INPUT_COUNT = 60 if IS_THOROUGH else 6

EXERCISES = {
    task.name: title[:2]
    for title, tasks in (basic_joins.BY_LESSON | advanced_joins.BY_LESSON).items()
    for task in tasks
    if isinstance(task, mr.Exercise)
}

# What the statements allow, beyond the rule that a key may repeat or be unmatched.
EMPTY_KEYS = {"users-orders", "orders-products", "order-totals"}
PADDED_KEYS = EMPTY_KEYS.copy()
EMPTY_KEYS |= {"quiet-users", "sql-outer-join", "unknown-products"}

WORDS = ["NA", "null", "None", "0", "007", "7", "a", "A", "user", "order", "product", "Li Na", "林"]


def generate_legal_input(exercise, rng):
    """Uniformly random rows over small domains, so that every coincidence occurs somewhere."""
    keys = [*WORDS, "p0001", "p0000", "p0002", *(f"k{number}" for number in range(10))]
    keys += [""] * 3 if exercise.name in EMPTY_KEYS else []
    keys += [" a", "a "] if exercise.name in PADDED_KEYS else []
    numbers = [str(number) for number in rng.sample([0, 0, 1, 2, 9, 10, 11, 100], 4)]
    order_ids = [f"{prefix}{number}" for prefix in ["o", "O", "0", ""] for number in range(1, 12)]
    domains = {
        "oid": order_ids,
        "date": ["20150709", "20150710", "20160101"],
        "gender": ["male", "female"],
        "category_id": ["1000", "2000", "3000"],
        **dict.fromkeys(["name", "pname", "friend"], WORDS),
        **dict.fromkeys(["age", "price", "amount"], numbers),
    }
    files = {}
    for name, columns in exercise.columns.items():
        domains |= dict.fromkeys(["uid", "pid", "id"], rng.sample(keys, len(keys) * 2 // 3))
        if name == "order.txt":
            domains["id"] = order_ids
        lines = []
        for _ in range(rng.choice([12, 40])):
            if columns == ["line"]:
                fields = rng.choices([*WORDS, "", "1.5", "18"], k=rng.choice([1, 4, 5, 5, 5, 6]))
            else:
                fields = [rng.choice(domains[column]) for column in columns]
            line = ",".join(fields)
            lines += [line] * rng.choice([1, 1, 1, 2]) if line and line == line.strip() else []
        files[name] = "\n".join(lines)
    return files


def get_global_names(table):
    names = {symbol.get_name() for symbol in table.get_symbols() if symbol.is_global()}
    return names.union(*map(get_global_names, table.get_children()))


@cache
def load_model_solution(name):
    """The statements of the lesson that the exercise's variable depends on, as one module."""
    [path] = NOTEBOOKS.glob(f"{EXERCISES[name]}_*.ipynb")
    statements = []
    for cell in nbformat.read(path, as_version=4).cells:
        if cell.cell_type == "code" and not cell.source.startswith(("%", "!")):
            statements += ast.parse(cell.source).body
            if f'mr.exercise("{name}").check' in cell.source:
                break
    required, selected = {mr.exercise(name).variable}, []
    for statement in reversed(statements):
        table = symtable.symtable(ast.unparse(statement), path.name, "exec")
        defined = {symbol.get_name() for symbol in table.get_symbols() if symbol.is_local()}
        if defined & required:
            required = (required | get_global_names(table)) - defined
            selected.insert(0, statement)
    return ast.Module(selected, [])


@pytest.fixture
def build_answer(monkeypatch):
    def build(tree, exercise):
        module = ModuleType("mutant")
        module.__file__ = "mutant.py"  # a user's module is sent to the checker's processes
        monkeypatch.setitem(sys.modules, "mutant", module)  # pickle finds classes here
        exec(ast.unparse(ast.fix_missing_locations(tree)), vars(module))
        return getattr(module, exercise.variable)

    return build


def run_answer(answer, files):
    """The rows as text, under conditions that Hadoop may choose, or None after a crash."""
    job = answer if isinstance(answer, mr.Job) else mr.Job(answer, reducers=0)
    job = replace(job, reducers=3 if job.reducers else 0)
    try:
        result = mr.run(job, files, reuse_objects=True, shuffle_seed=1)
    except mr.Error:
        return None
    return Counter(tuple(map(str, row)) for row in result.rows())


def classify_mutants(name, build_answer, exercise_inputs):
    """The mutants that the exercise's inputs kill, those it misses, and the equivalent ones."""
    exercise, tree = mr.exercise(name), load_model_solution(name)
    legal_inputs = [
        generate_legal_input(exercise, random.Random(seed)) for seed in range(LEGAL_INPUT_COUNT)
    ]
    model = build_answer(tree, exercise)
    cases = {
        "killed": [(files, run_answer(model, files)) for files in exercise_inputs],
        "missed": [(files, run_answer(model, files)) for files in legal_inputs],
    }
    assert all(rows is not None for pairs in cases.values() for _, rows in pairs)

    def differs(answer, outcome):
        return any(run_answer(answer, files) != rows for files, rows in cases[outcome])

    # To mutate a field that the model never reads would only give equivalent mutants.
    field_indices = [
        index
        for index in range(5)
        if differs(build_answer(overwrite_field(tree, index), exercise), "missed")
    ]
    outcomes = {"killed": [], "missed": [], "equivalent": []}
    for description, mutant in generate_mutants(tree, field_indices):
        try:
            answer = build_answer(mutant, exercise)
        except NameError, AttributeError, mr.Error:
            continue  # there is no job to check
        differing = (outcome for outcome in cases if differs(answer, outcome))
        outcomes[next(differing, "equivalent")].append((description, mutant))
    return outcomes


def capture_inputs(exercise):
    """The inputs that the exercise draws with its own seed."""
    drawn = []

    def record(generate, rng):
        drawn.append(generate(rng))
        return drawn[-1]

    generators = exercise.inputs if isinstance(exercise.inputs, list) else [exercise.inputs]
    replace(exercise, inputs=[partial(record, generate) for generate in generators]).sample()
    return drawn


@pytest.mark.parametrize("name", EXERCISES)
def test_every_mutant_that_changes_behaviour_fails(name, build_answer):
    exercise = mr.exercise(name)
    outcomes = classify_mutants(name, build_answer, capture_inputs(exercise))
    assert len(outcomes["killed"]) >= 5
    assert [description for description, _ in outcomes["missed"]] == []
    if IS_THOROUGH:  # the checker chooses its own conditions, and compares rows by its own rules
        passing = [
            description
            for description, mutant in outcomes["killed"]
            if exercise.check(build_answer(mutant, exercise)).passed
        ]
        assert passing == []


def test_an_unchanged_solution_passes_the_checker_when_built_like_a_mutant(build_answer):
    """Otherwise every mutant would fail there for the wrong reason."""
    exercise = mr.exercise("first-order")
    assert exercise.check(build_answer(load_model_solution(exercise.name), exercise)).passed


def test_ordinary_ids_alone_miss_mutants(build_answer):
    ordinary_input = capture_inputs(mr.exercise("first-order"))[0]
    missed = classify_mutants("first-order", build_answer, [ordinary_input])["missed"]
    assert any("== 'NA'" in description for description, _ in missed)
