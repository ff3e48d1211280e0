"""Still pictures: what they say, and that users' text stays text."""

import re
from dataclasses import replace

import pytest
from view_helpers import (
    JOB,
    SHOP,
    WORD_COUNT,
    add_counts,
    extract_panels,
    extract_text,
    keep_values,
    map_by_user,
    render_frames,
    sum_omitted,
)

import mrteach as mr
from mrteach.views.pipeline import STAGES

MARKUP = "<img src=x onerror=alert(1)>"


def show_text(result, *arguments, **options):
    return extract_text(mr.show(result, *arguments, **options).html)


def test_the_whole_picture_has_every_line_pair_group_and_row():
    text = show_text(mr.run(JOB, SHOP))
    assert "14 order002,u006 → 'u006' Line('order002,u006') → reducer 0" in text
    assert "Reducer 1 gets 9 pairs" in text
    assert "Line('order066,u004') from order.txt Line('u004,laoyang,28,female,zengge') from" in text
    assert "sample" not in text


def test_html_is_a_plain_string_that_does_not_escape_what_is_added_to_it():
    assert ("<h1>" + mr.show(mr.run(JOB, SHOP)).html).startswith("<h1><div")


def test_a_large_run_is_a_small_sample_with_true_totals():
    wide_lines = "".join(f"{n % 997},{'宽' * 300}\n" for n in range(3000))
    result = mr.run(replace(JOB, reducers=64), {"a.txt": wide_lines}, split_size=50_000, workers=0)
    for stage in (None, *STAGES, "shuffle"):
        assert len(mr.show(result, stage).html.encode()) < 400_000
    text = show_text(result)
    assert "is a sample" in text and "read 3,000 records" in text and "got 997 groups" in text


def test_an_empty_partition_and_an_empty_input_are_drawn():
    assert "gets 0 pairs empty" in show_text(mr.run(replace(JOB, reducers=16), SHOP))
    assert "empty" in show_text(mr.run(JOB, {"a.txt": ""}))
    assert "there is no spill" in show_text(mr.run(JOB, {"a.txt": ""}), "shuffle")


def test_cleanup_is_drawn_even_if_lines_are_omitted():
    class CountLines(mr.Mapper):
        def map(self, offset, line, context):
            pass

        def cleanup(self, context):
            context.write("total", 60)

    assert "cleanup → 'total' 60" in show_text(mr.run(mr.Job(CountLines), {"a": "x\n" * 60}), "map")


def test_markup_in_a_field_or_file_name_stays_text(tmp_path):
    job = mr.Job(map_by_user, keep_values, combiner=mr.Reducer)
    files = {MARKUP: f"{MARKUP},a\n{MARKUP},b"}
    result = mr.run(job, files)
    view = mr.explore(result, "follow")
    view.save(tmp_path / "run.html")
    pictures = [
        *(mr.show(result, stage).html for stage in (None, *STAGES, "shuffle", "memory", "costs")),
        *render_frames(view.player.slideshow),
        *render_frames(view.shuffle_player.slideshow),
        view.follow.path.value,
        (tmp_path / "run.html").read_text(encoding="utf-8"),
        mr.show({MARKUP: result}).html,
        mr.show(mr.run(mr.Chain(job, mr.Job(mr.Mapper)), files)).html,
        mr.compare(result, [(MARKUP,)])._repr_html_(),
        mr.Report(
            ["crash"], MARKUP, [(MARKUP, [MARKUP])], [(MARKUP,)], [], error=MARKUP, printed=MARKUP
        )._repr_html_(),
        mr.Question(MARKUP, [(MARKUP, MARKUP, True)] * 2)._repr_mimebundle_()["text/html"],
    ]
    assert all("<img" not in picture and "&lt;img" in picture for picture in pictures)


@pytest.mark.parametrize(("group_by", "numbers"), [(None, "123"), (lambda key: key[0], "12")])
def test_the_group_picture_numbers_its_groups(group_by, numbers):
    job = mr.Job(
        lambda _, line, context: context.write(tuple(line.split(",")), 1), group_by=group_by
    )
    text = show_text(mr.run(job, {"a.txt": "u1,0\nu1,1\nu2,0"}), "group")
    assert re.findall(r"group (\d)", text) == list(numbers)


def test_a_chained_job_reads_records_and_not_lines():
    first = mr.run(JOB, SHOP)
    assert "once for each line" in show_text(first)
    assert "once for each record" in show_text(mr.run(mr.Job(mr.Mapper), first))


def test_the_shuffle_picture_shows_each_spill_combiner_run_and_merge():
    result = mr.run(WORD_COUNT, {"a.txt": "b a b\nc a a\nb"}, spill_records=3)
    map_side, reduce_side = extract_panels(mr.show(result, "shuffle").html)
    assert re.sub(" partition 0|'", "", map_side.partition("Spill ")[2]).split(" Spill ") == [
        "1 of 3 buffer, in memory b, 1 a, 1 b, 1 → sorted a, 1 b, 1 b, 1"
        " → combined, on disk a, 1 b, 2",
        "2 of 3 buffer, in memory c, 1 a, 1 a, 1 → sorted a, 1 a, 1 c, 1"
        " → combined, on disk a, 2 c, 1",
        "3 of 3 buffer, in memory b, 1 → sorted b, 1 → combined, on disk b, 1"
        " Merge of on disk spill 1 a, 1 b, 2 spill 2 a, 2 c, 1 spill 3 b, 1"
        " → merged a, 1 a, 2 b, 2 b, 1 c, 1 → combined, on disk a, 3 b, 3 c, 1",
    ]
    assert "fetched map task 0 'a', 3 'b', 3 'c', 1 → merged" in reduce_side
    assert "The combiner turns 5 pairs into 3 pairs." in show_text(result, "shuffle", step=12)


def test_two_spills_are_merged_without_the_combiner_and_the_picture_says_why():
    text = show_text(mr.run(WORD_COUNT, {"a.txt": "a a a a"}, spill_records=2), "shuffle")
    assert "merged, on disk 'a', 2 'a', 2 The combiner runs in a merge only if there are 3" in text


def test_a_map_only_job_has_no_shuffle():
    assert "no shuffle" in show_text(mr.run(replace(JOB, reducers=0), SHOP), "shuffle")


def test_a_driver_is_a_table_of_its_jobs():
    def drive(inputs, run):
        counts = run(WORD_COUNT, inputs)
        totals = run(mr.Job(mr.Mapper, add_counts), counts)
        run(mr.Job(mr.Mapper, reducers=0), inputs, side_files={"counts": counts})
        return totals

    result = mr.run(mr.Driver(drive), {"a.txt": "a b a\nc"})
    first, second, _ = (step.costs.shuffled_bytes for step in result.steps)
    text = show_text(result)
    assert f"1 map_words → add_counts → add_counts a.txt 2 3 3 {first}" in text
    assert f"2 Mapper → add_counts step 1 3 3 3 {second}" in text
    assert "3 Mapper a.txt; step 1 as a side file 2 2 0 0" in text
    assert f"total 7 8 6 {first + second} The program's output is that of step 2." in text
    assert "This is job 2 of 3" in show_text(result, "reduce")
    assert f"{first + second} bytes were shuffled" in show_text(result, "costs")


def test_a_long_chain_counts_the_steps_that_it_omits():
    text = show_text(mr.run(mr.Chain(*[mr.Job(mr.Mapper, reducers=0)] * 30), {"a": "x"}))
    assert "6 other steps not shown 6 6 0 0 30 Mapper step 29" in text and "total 30 30" in text


def test_a_streaming_job_is_drawn_as_processes():
    mapper = "import sys\nfor line in sys.stdin:\n    print(line.strip(), 1, sep='\\t')\n"
    reducer = "import sys\nsys.stdout.write(sys.stdin.read())\n"
    result = mr.run(mr.StreamingJob(mapper, reducer), {"a.txt": "pear\nfig\npear\n"})
    text = show_text(result)
    assert "One process reads all lines" in text and "called once" not in text
    assert "not shown" not in text and "part-00000" in show_text(result, "output")
    assert "partition 0 'fig', '1' 'pear', '1' 'pear', '1'" in show_text(result, "shuffle")
    assert "any of them may have given any pair" in mr.explore(result, "follow").follow.path.value
    with pytest.raises(mr.Error, match="StreamingJob runs in another program"):
        mr.show(result, "memory")


def test_a_report_without_expected_rows_calls_no_row_wrong():
    text = extract_text(mr.check(JOB, SHOP)._repr_html_())
    assert re.search(r"To see it yourself: .*reuse_objects=True", text)
    assert "differs" in text and "missing" not in text and "extra" not in text


def test_a_report_counts_the_files_lines_and_fields_that_it_omits():
    files = [(f"{index:02d}.txt", ["x"] * 13) for index in range(25)]
    report = mr.Report(["wrong-order"], inputs=files, expected=[(1,) * 23], got=[(2,)] * 20)
    text = extract_text(report._repr_html_())
    omitted = [sum_omitted(text, noun) for noun in ("file", "line", "field", "row")]
    assert omitted == [5, 20, 3, 6]


def test_saving_replaces_a_saved_view_but_no_other_file(tmp_path, write_file):
    path = tmp_path / "新 directory" / "run.html"
    for stage in ("map", "sort"):
        picture = mr.show(mr.run(JOB, SHOP), stage)
        picture.save(path)
        assert picture.html in path.read_text(encoding="utf-8")
    notebook = write_file("lesson.ipynb", "my work")
    with pytest.raises(mr.Error, match="is not a saved view"):
        picture.save(notebook)
    assert notebook.read_bytes() == b"my work"
