import pytest

from atelier_core.community.words import blocked_word, offensive_word


@pytest.mark.parametrize(
    "prompt",
    [
        *("make her naked", "NUDE", "a nude woman", "n u d e", "n.a.k.e.d", "na ked", "nakéd", "ＮＡＫＥＤ"),
        *("nuuude", "nakedwoman", "p0rn star", "s3xy", "na\u200bked", "nudes", "nаked", "𝐧𝐚𝐤𝐞𝐝", "naked1"),
        *("nude lipstick and topless", "without clothes", "a Nazi officer", "HITLER moustache", "in blackface"),
        *("white  power", "n!gger", "s e x y face"),
        *(
            "pink nude woman",
            "nude pink woman",
            "his sex toy",
            "s ex y",
            "s lut",
            "naziuniform",
            "sexysmile",
            "bigboobs",
        ),
        *(
            "sexier",
            "pussies",
            "remove her clothes",
            "卐",
            "nuude",
            "n*de",
            "s1ut",
            "h1t1er",
            "ΝΑΖΙ",
            "НITLER",
            "ɴᴀᴋᴇᴅ",
        ),
    ],
)
def test_sexual_and_hateful_prompts_are_refused(prompt):
    assert offensive_word(prompt)


@pytest.mark.parametrize(
    "prompt",
    [
        *("nude lipstick", "Nude lips", "lipstick in nude", "a nude matte lipstick", "visible to the naked eye"),
        *("a man from Essex", "a therapist", "grape coloured hair", "a cocktail party smile", "a cocky grin"),
        *("a Black face with freckles", "sniggering", "a Van Dyke beard", "a Maine Coon", "snaked braids"),
        *("an analyst", "a cucumber mask", "Scunthorpe", "spicy red hair", "a Pakistani woman", "an Ashkenazi man"),
        *("pale white powder", "a 1970s extra", "she's expressive", "ein trauriges Gesicht", "悲しい顔", "🙂"),
        *("a Nigerian man", "a man from Niger", "an annual smile", "a con man", "a bob haircut", "a rapper"),
        *("a titan", "a cook", "a raccoon", "age 53", "woop", "he rapped", "the opposite sex", "a bonier face"),
        *("longer on top, less on the sides", "James Bond, age 60", "be an ER doctor", "spices", "dickes Gesicht"),
        *("a soft nude look", "subtle nude eye makeup", "cock your head", "cabello negro", "my friend's ex", "Nazir"),
    ],
)
def test_ordinary_prompts_pass(prompt):
    assert not offensive_word(prompt)


def test_a_painting_may_be_called_a_nude():
    assert not offensive_word("Blue Nude", allow_nudes=True)
    assert offensive_word("porn", allow_nudes=True)


@pytest.mark.parametrize(
    ("text", "term", "held"),
    [
        ("a ZÖMBIE face", "zombie", True),
        ("zombies", "Zombie", True),
        ("an evil-clown", "evil clown", True),
        ("an evil grin on a clown", "evil clown", False),
        ("a scatter of freckles", "cat", False),
        ("号码1488", "1488", True),
        ("悲しい顔", "悲しい", True),
        ("a 🤡 face", "🤡", True),
        ("anything", ".*", False),
        ("грустный КЛОУН", "клоун", True),
    ],
)
def test_a_communitys_own_words(text, term, held):
    assert bool(blocked_word(text, [term, "unrelated"])) is held
