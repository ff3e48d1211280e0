"""Lesson 04 and the widgets in a real JupyterLab, as a student gets them."""

import re
import sys
from pathlib import Path

import nbformat
import pytest
from jupyter_lab import (
    execute_command,
    find_cell,
    launch_chromium,
    open_notebook,
    open_page,
    start_server,
)

import mrteach as mr

expect = pytest.importorskip("playwright.sync_api", reason="needs Playwright").expect
expect.set_options(timeout=60_000)
pytestmark = pytest.mark.browser

LESSON = "04_object_reuse.ipynb"
MARKUP = "<img src=x onerror=window.hacked=1> $x$"
CELLS = {
    "setup": """
import mrteach as mr
from dataclasses import dataclass

@dataclass
class Loan:
    title: str

def by_reader(offset, line, context):
    reader, title = line.split(",")
    context.write(reader, Loan(title))

def list_loans(reader, values, context):
    for loan in list(values):
        context.write(reader, loan.title)

lines = [f"r{n % 3},The long title of volume {n} in the series" for n in range(12)]
job = mr.Job(by_reader, list_loans, combiner=mr.Reducer)
loans = mr.run(job, {"loans.txt": "\\n".join(lines)}, spill_records=4)
""",
    "run": "mr.explore(loans)  # run",
    "memory": 'mr.explore(loans, "memory")  # memory',
    "chain": 'mr.explore(mr.run(mr.Chain(job, mr.Job(mr.Mapper)), {"a": "r,t"}))  # chain',
    "question": 'mr.Question("Which?", [("a", "Not so."), ("b", "Just so.", True)])  # question',
    "markup": f"""
odd = mr.run(job, {{"a.txt": "{MARKUP},{MARKUP}"}})  # markup
display(mr.show(odd), mr.explore(odd, "follow"), mr.explore(odd, "memory"), mr.show(odd, "shuffle"))
""",
}
CONTROLS = "button, select, input, .noUi-handle, .lm-TabBar-tab.lm-mod-current"


@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("lab")


@pytest.fixture(scope="module")
def server(home):
    with start_server(home, "--lessons", "4") as server:
        yield server


@pytest.fixture(scope="module")
def page(browser, server, home):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS.values())))
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, home / "course" / "widgets.ipynb")
    page = open_notebook(browser, server, "widgets.ipynb")
    execute_command(page, "notebook:run-all-cells")
    expect(page.locator(".mrteach-view")).to_have_count(6)
    return page


def select_tab(cell, title):
    cell.locator(".lm-TabBar-tab", has_text=title).click()
    expect(cell.locator(".lm-TabBar-tab.lm-mod-current")).to_have_text(title)
    # The kernel builds a tab's controls when the tab is first opened.
    controls = cell.locator(".widget-tab-contents").locator(CONTROLS)
    expect(controls.locator("visible=true").first).to_be_visible()


def test_a_saved_lesson_shows_still_pictures_after_a_restart(browser, tmp_path):
    with start_server(tmp_path, "--lessons", "4") as server:
        page = open_notebook(browser, server, LESSON)
        execute_command(page, "notebook:run-all-cells")
        expect(page.get_by_text("Not attempted yet.").first).to_be_attached()
        expect(page.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)
        expect(page.locator(".mrteach-view").first).to_be_attached()
        expect(page.get_by_text("Jupyter news")).to_have_count(0)
        execute_command(page, "docmanager:save")
        page.close()
    with start_server(tmp_path, "--lessons", "4") as server:
        page = open_notebook(browser, server, LESSON)
        cell = find_cell(page, 'mr.explore(reused, "memory"')
        expect(cell).to_contain_text("run the cells above, and then this cell")
        expect(cell).to_contain_text("Reuse on: as Hadoop does it")
        expect(page.get_by_text("Choose first.").first).to_be_attached()
        expect(page.get_by_text("Error displaying widget")).to_have_count(0)
        cell.locator(".jp-InputPrompt").click()
        execute_command(page, "notebook:run-all-above")
        cell.locator(".jp-InputPrompt").click()
        execute_command(page, "notebook:run-cell")
        expect(cell.get_by_role("button", name="Next")).to_be_visible()
        page.close()


def test_no_control_passes_its_keys_to_the_notebook(page):
    def get_notebook_state():
        return page.evaluate(
            "() => { const notebook = jupyterapp.shell.currentWidget.content;"
            " return [notebook.activeCellIndex, notebook.widgets.map(cell => cell.model.type)] }"
        )

    def press_keys_on_each_control(cell):
        controls = cell.locator(".mrteach-view").locator(CONTROLS).locator("visible=true").all()
        for control in controls:
            control.focus()
            state = get_notebook_state()
            for key in ["d", "d", "x", "m", "a", "ArrowDown", "ArrowUp"]:
                page.keyboard.press(key)
                assert get_notebook_state() == state, f"{key} on {control}"
        return len(controls)

    control_count = 0
    for name in ("memory", "chain", "question"):
        control_count += press_keys_on_each_control(find_cell(page, f"# {name}"))
    cell = find_cell(page, "# chain")
    for title in ("Inside the shuffle", "Follow a record", "What if?"):
        select_tab(cell, title)
        control_count += press_keys_on_each_control(cell)
    assert control_count >= 25


def test_shift_enter_in_a_widget_still_runs_the_cell(page):
    cell = find_cell(page, "# question")
    cell.get_by_role("button", name="A", exact=True).click()
    expect(cell).to_contain_text("Not A. Not so.")
    page.keyboard.press("Shift+Enter")
    expect(cell).not_to_contain_text("Not A.")
    cell.get_by_role("button", name="B", exact=True).press("Enter")
    expect(cell).to_contain_text("Yes, B. Just so.")


def test_the_memory_view_works_by_keyboard_and_plays_to_its_end(page):
    cell = find_cell(page, "# memory")
    cell.get_by_label("Key").select_option(index=0)
    cell.get_by_label("Key").press("ArrowDown")
    expect(cell).to_contain_text("Key 'r1', step 1 of 9")
    next_button = cell.get_by_role("button", name="Next")
    for step, key in [(2, "Space"), (3, "Enter"), (4, "Space"), (5, "Space")]:
        next_button.press(key)
        expect(cell).to_contain_text(f"step {step} of 9")
    expect(cell).to_contain_text(re.compile(r"Reuse on.*object 1: refilled!.*new list\[1\]"))
    for step in (6, 7):
        cell.locator(".noUi-handle").press("ArrowRight")
        expect(cell).to_contain_text(f"step {step} of 9")
    cell.get_by_role("button", name="Play").click()
    expect(cell).to_contain_text("step 9 of 9")
    expect(cell.get_by_role("button", name="Play")).to_be_visible()


def test_the_call_of_each_step_fits_in_the_window(page):
    cell = find_cell(page, "# run")
    available = page.locator(".jp-NotebookPanel-notebook").bounding_box()["height"]
    caption = cell.get_by_text(re.compile(r"Step \d+ of"))
    step_count = int(re.search(r"of (\d+)", caption.inner_text())[1])
    for number in range(1, step_count + 1):
        expect(caption).to_contain_text(f"Step {number} of")
        assert cell.locator(".mrteach-view").bounding_box()["height"] < available, number
        cell.get_by_role("button", name="Next").click()


def test_after_a_what_if_change_the_other_tabs_name_their_run(page):
    cell = find_cell(page, "# run")
    select_tab(cell, "What if?")
    cell.get_by_label("Reuse objects").check()
    expect(cell).to_contain_text("The output changed: 9 rows gone, 9 new.")
    select_tab(cell, "Follow a record")
    expect(cell.get_by_text("Reuse objects: on").locator("visible=true")).to_have_count(1)
    cell.get_by_label("Find").fill("volume 10")
    page.keyboard.press("Enter")
    expect(cell.get_by_label("Record", exact=True)).to_have_value(re.compile("volume 10"))


def test_a_dropdown_has_the_browsers_arrow_which_follows_the_theme(page):
    expect(find_cell(page, "# memory").get_by_label("Key")).to_have_css("appearance", "auto")


def test_markup_in_a_field_shows_as_text(page):
    outputs = find_cell(page, "# markup").locator(".jp-OutputArea-output")
    expect(outputs).to_contain_text([MARKUP] * 4)
    expect(outputs.locator("img, mjx-container")).to_have_count(0)
    assert page.evaluate("window.hacked") is None


@pytest.mark.skipif(sys.platform == "win32", reason="the command is a POSIX shell's")
def test_the_terminal_finds_mrteach(page):
    script = """async () => {
        const terminal = await jupyterapp.serviceManager.terminals.startNew();
        let text = "";
        return new Promise(resolve => {
            terminal.messageReceived.connect((sender, message) => {
                text += message.type == "stdout" ? message.content.join("") : "";
                if (text.includes("status=0") || /status=[1-9]/.test(text)) resolve(text);
            });
            terminal.send({type: "stdin", content: ["command -v mrteach; echo status=$?\\r"]});
        });
    }"""
    assert str(Path(sys.executable).with_name("mrteach")) in page.evaluate(script)


def test_a_saved_view_steps_without_a_kernel_or_a_network(browser, tmp_path):
    job = mr.Job(lambda offset, line, context: context.write(line, 1), reducers=2)
    result = mr.run(job, {"a.txt": f"pear\nfig\n</script></template>{MARKUP}\n"}, spill_records=2)
    view = mr.explore(result, "shuffle", step=2)
    view.save(tmp_path / "run.html")
    page = open_page(browser, (tmp_path / "run.html").as_uri(), offline=True)
    screen = page.locator("#screen")
    expect(screen).to_contain_text("Step 2 of")
    page.get_by_role("button", name="Next").click()
    view.shuffle_player.next.click()
    expect(screen).to_contain_text(MARKUP)
    script = "html => { const box = document.createElement('div'); box.innerHTML = html;"
    script += " return box.innerHTML == document.getElementById('screen').innerHTML }"
    assert page.evaluate(script, view.shuffle_player.picture.value)
    for key, step in [("ArrowRight", 4), ("PageUp", 3), ("ArrowLeft", 2)]:
        page.keyboard.press(key)
        expect(screen).to_contain_text(f"Step {step} of")
    page.get_by_role("button", name="Play").click()
    expect(screen).to_contain_text("Step 3 of")
    page.get_by_label("View").select_option(label="Follow a.txt: fig")
    expect(screen).to_contain_text("The framed boxes show the path.")
    assert page.evaluate("window.hacked") is None
