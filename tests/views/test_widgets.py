"""The widgets' callbacks, without a browser."""

import itertools
from dataclasses import replace

import pytest
from view_helpers import (
    JOB,
    SHOP,
    WORD_COUNT,
    extract_text,
    get_still_text,
    keep_values,
    map_by_user,
    map_words,
    render_frames,
)

import mrteach as mr
from mrteach.course.questions import QUESTIONS
from mrteach.views.save_hook import remove_widget_references


@pytest.fixture
def view():
    return mr.explore(mr.run(JOB, SHOP))


def follow_record(result, text):
    view = mr.explore(result, "follow")
    view.follow.search.value = text
    return view.follow.path.value


def test_next_and_back_stop_at_the_ends(view):
    player = view.player
    player.back.click()
    assert "Step 1 of" in player.picture.value
    player.next.click()
    assert "The mapper gets one line and writes 1 pair." in player.picture.value
    player.slider.value = player.slider.max
    player.next.click()
    assert "part-r-00001" in player.picture.value


def test_play_becomes_pause_until_a_step_is_taken_by_hand(view):
    view.player.play.click()
    assert view.player.play.description == "Pause"
    view.player.next.click()
    assert view.player.play.description == "Play"


def test_steps_pass_through_every_stage():
    view = mr.explore(mr.run(replace(JOB, combiner=mr.Reducer), SHOP))
    route = "read → map → combine → partition → sort → group → reduce → write"
    assert all(extract_text(f).startswith(route) for f in render_frames(view.player.slideshow))


def test_the_shuffle_opens_at_its_step():
    view = mr.explore(mr.run(WORD_COUNT, {"a": "x y x z"}, spill_records=3), "shuffle", step=3)
    assert "Step 3 of 10. The combiner turns 3 pairs into 2 pairs." in get_still_text(view)


def test_following_a_line_shows_only_what_it_meets():
    view = mr.explore(mr.run(JOB, SHOP, split_size=50), "follow")
    view.follow.record.label = "order.txt: order066,u004"
    text = extract_text(view.follow.path.value)
    assert "One reduce call got values from 2 input lines" in text
    assert "laoyang" in text and "senge" not in text


def test_a_filtered_line_ends_at_the_mapper():
    text = extract_text(follow_record(mr.run(WORD_COUNT, {"a.txt": " \nb"}), "a.txt"))
    assert "wrote nothing for this record" in text and "nothing written" in text
    assert "no such stage" not in text and "Combine" not in text and "Reducer" not in text


def test_a_row_from_cleanup_has_no_map_stage():
    class WriteTotal(mr.Reducer):
        def cleanup(self, context):
            context.write("total", 1)

    text = extract_text(follow_record(mr.run(mr.Job(map_words, WriteTotal), {"a": "x"}), "total"))
    assert "written in cleanup" in text and "no such stage" not in text


def test_the_last_record_of_a_hot_key_is_highlighted_in_a_sampled_run():
    result = mr.run(JOB, {"a.txt": "".join(f"k,visit {index};\n" for index in range(5000))})
    path = follow_record(result, "visit 4999;")
    assert "got values from 5,000 input lines" in path and "4,992 other values not shown" in path
    highlights = [
        extract_text(part.split(">", 1)[1]) for part in path.split("border:2px solid")[1:]
    ]
    assert [text[:20] for text in highlights[1:3]] == ["Line('k,visit 4999;'"] * 2


def test_records_with_the_same_text_have_their_own_paths():
    prefix = "x" * 200
    job = mr.Job(lambda _, line, context: context.write(prefix + line[0] + prefix, 0))
    view = mr.explore(mr.run(job, {"a.txt": "b1\na2\nb3\n"}), "follow")
    assert "from 2 input lines" in view.follow.path.value and "a2" not in view.follow.path.value


def test_a_run_that_cannot_be_traced_again_says_so(monkeypatch, write_file):
    path, counter = write_file("a.txt", "word\n" * 300), itertools.count()
    unstable = mr.Job(lambda _, line, context: context.write(next(counter), line))
    assert "its result was different" in follow_record(mr.run(unstable, path), "")
    result = mr.run(mr.Job(map_words), path)
    path.unlink()
    assert "and it failed" in follow_record(result, "")
    monkeypatch.setattr("mrteach.views.rerun.MAX_RECORDS", 5)
    assert "too large to trace in full" in follow_record(result, "")


def test_what_if_highlights_changed_rows_and_labels_the_other_tabs(view):
    controls, step_count = view.what_if.controls, view.player.slider.max
    controls["reducers"].value = 4
    assert "The rows are the same" in view.what_if.picture.value
    assert view.player.slider.max > step_count
    controls["reuse_objects"].value = True
    assert "6 rows gone, 6 new" in view.what_if.picture.value
    assert "(Reducers: 4; Reuse objects: on)" in view.run_label.value
    controls["reducers"].value, controls["reuse_objects"].value = 2, False
    assert not view.run_label.markup


def test_what_if_shows_an_error_and_recovers():
    def require_order_first(key, values, context):
        assert next(values).text.startswith("order")

    view = mr.explore(mr.run(mr.Job(map_by_user, require_order_first), SHOP), "what-if")
    view.what_if.controls["shuffle_seed"].value = 1
    assert "your reducer raised AssertionError" in extract_text(view.what_if.picture.value)
    assert "This is the first run." in view.run_label.value
    view.what_if.controls["shuffle_seed"].index = 0
    assert "The rows are the same" in view.what_if.picture.value


def test_what_if_lists_its_settings_for_a_reader_without_a_kernel():
    text = get_still_text(mr.explore(mr.run(JOB, SHOP, shuffle_seed=2), "what-if"))
    assert "Reducers 2 Split size default Value order scrambled (2)" in text
    assert "Reuse objects off" in text


def test_what_if_states_its_limit_if_the_run_is_too_large(monkeypatch):
    monkeypatch.setattr("mrteach.views.rerun.MAX_RECORDS", 5)
    text = get_still_text(mr.explore(mr.run(JOB, SHOP), "what-if"))
    assert "at most 5 records" in text and "Settings" not in text


def test_each_job_of_a_chain_can_be_explored():
    chain = mr.Chain(mr.Job(map_by_user, keep_values), mr.Job(mr.Mapper))
    view = mr.explore(mr.run(chain, SHOP))
    assert "6 records of part-r-00000" in view.player.picture.value
    view.job.index = 0
    assert "lines of order.txt" in view.player.picture.value
    view.what_if.controls["reuse_objects"].value = True
    assert "6 rows gone, 6 new" in view.what_if.picture.value
    assert "lines of order.txt" in view.player.picture.value


def test_the_memory_view_starts_again_for_another_key(tmp_path):
    view = mr.explore(mr.run(JOB, SHOP), "memory")
    view.player.next.click()
    view.key.label = "'u004'"
    assert "Key 'u004', step 1 of 5" in extract_text(view.player.picture.value)
    view.save(tmp_path / "memory.html")
    saved = (tmp_path / "memory.html").read_text(encoding="utf-8")
    assert all(frame in saved for frame in render_frames(view.player.slideshow))


@pytest.mark.parametrize("name", QUESTIONS)
def test_a_question_has_one_right_choice_and_reads_without_a_kernel(name):
    question, verdicts = mr.question(name), []
    assert question.verdict.value == ""
    for button in question.buttons:
        button.click()
        verdicts.append(extract_text(question.verdict.value))
    assert sum(verdict.startswith("Yes, ") for verdict in verdicts) == 1
    assert all(verdict in get_still_text(question) for verdict in verdicts)


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        (["ab", "cd"], "Each choice must be mr.Choice"),
        (None, "Each choice must be mr.Choice"),
        ([("a", "why", True)], "2 to 26 choices, got 1"),
        ([("a", "why", True)] * 27, "2 to 26 choices, got 27"),
        ([mr.Choice("a", "why"), ("b", "why")], "No choice is right"),
    ],
)
def test_a_malformed_question_is_refused(choices, message):
    with pytest.raises(mr.Error, match=message):
        mr.Question("Which?", choices)


def test_saving_a_notebook_removes_only_our_widget_references(view):
    ours = view._repr_mimebundle_()
    foreign = ours | {"text/html": "<p>a plot</p>"}
    remove_widget_references({"cells": [{"outputs": [{"data": ours}, {"data": foreign}]}]})
    assert set(ours) == {"text/plain", "text/html"} and len(foreign) == 3
