from cli_support import run, run_on_terminal

from to_responses.catalog import topics


def test_without_a_name_every_topic_is_listed(tmp_path):
    output = run(tmp_path, "explain").stdout
    assert [name for name, topic in topics().items() if f"  {name}: {topic.summary}" not in output] == []


def test_a_pipe_gets_the_page_as_markdown(tmp_path):
    assert run(tmp_path, "explain", "seed").stdout.strip() == topics()["seed"].markdown.strip()


def test_a_terminal_gets_the_page_rendered(tmp_path):
    output = run_on_terminal(tmp_path, "explain", "seed")
    assert "seed" in output
    assert "```" not in output


def test_a_misspelt_name_gets_a_suggestion(tmp_path):
    done = run(tmp_path, "explain", "seeed")
    assert done.returncode == 2
    assert "Did you mean 'seed'?" in done.stderr
