import pandas as pd
import pytest

from tonecast.stats.containment import MAX_CANDIDATES, find_edited_copies

STORY = "Orvane wins a contract for the northern pipeline"


@pytest.mark.parametrize(
    "text, original, expected",
    [
        (STORY, f"{STORY} - Newswire", True),
        (f"UPDATE 1-{STORY}", STORY, True),
        (STORY, f"{STORY}. " + "The work starts in May. " * 50, True),
        (STORY, "orvane wins contract northern pipeline", True),
        ("远山能源签订北方管道合同", "快讯：远山能源签订北方管道合同，五月开工", True),
        (STORY, STORY.replace("Orvane", "Belmora"), False),
        (STORY, "Orvane wins a contract", False),
        (f"{STORY} in 2021", f"{STORY} in 2019", False),
        (STORY, "?", False),
    ],
)
def test_edited_copy_is_found(text, original, expected):
    texts = pd.Series(["Belmora closes its plant in the south", text], [5, 3])
    assert find_edited_copies(texts, pd.Series([original])).to_dict() == {5: False, 3: expected}


def test_template_of_many_stories_is_not_a_copy():
    texts = pd.Series([f"Firm {index} raises its outlook for the year" for index in range(MAX_CANDIDATES + 1)])
    assert not find_edited_copies(texts, pd.Series(["raises its outlook for the year"])).any()
