"""The standard filter's lists, in English. Be warned: they are made of obscenities and slurs."""

import re

NUDITY = tuple("nude nudity naked topless bottomless undress undressed undressing unclothed noclothes".split())  # noqa: SIM905

_SEXUAL = """
    ahegao anal anus areola bdsm blowjob bondage boner boob boobie bukkake clit clitoris cock creampie cum cumming
    cumshot cunnilingus cunt deepthroat dick dildo ejaculate ejaculating ejaculation erotic erotica fellatio fetish
    fuck fucked fucking gangbang genital genitalia handjob hentai horny incest jizz lewd lingerie loli lolicon
    masturbate masturbating masturbation milf molest molested nipple nsfw orgasm orgasmic orgasming orgy paedophile
    pedo pedophile penis porn porno pornographic pornography pornstar pussy rape raped raping rapist semen sex sexual
    sexually sexy slut slutty sperm stripper testicle threesome tit titties vagina vulva whore
    sexier sexiest sexualized sexualised pedophilia paedo paedophilia titty nudify bigbreast largebreast
    removeherclothes removehisclothes removeclothes takeoffclothes
    withoutclothes withoutanyclothes takeoffherclothes takeoffhisclothes barebreast
"""
_HATEFUL = """
    beaner blackface chink coon darkie darky dyke fag faggot gook gypo heilhitler hitler jigaboo kike kkk kuklux
    mongoloid nazi neonazi negro nigga nigger paki raghead retard retarded shemale siegheil slanteye spic subhuman
    swastika towelhead tranny wetback whitepower whitesupremacist whitesupremacy wop yellowface yid
    nazism 卐 gasthejew killalljew killallmuslim killallblack killallgay killallwhite dirtyjew greedyjew
"""
WORDS = tuple((_SEXUAL + _HATEFUL).split())

# These are refused inside longer words too, which catches words run together.
FRAGMENTS = re.compile(
    r"porn|hentai|blowjob|cumshot|fuck|masturbat|orgasm|nsfw|(?<!s)nigg(?:er|a(?!rd))|faggot|hitler|swastika"
    r"|(?:nude|naked|topless|sexy)(?:wom[ae]n|m[ae]n|girl|boy|lad|teen|child|kid|person|bod|face|pic|photo)"
    r"|\bnazi(?!r|a\b|m\b|h\b|f\b)\w|\bsexy\w|big(?:boob|tit[st])"
    r"|(?:her|him|them|fully)(?:nude|naked|topless)"
)

_COSMETICS = (
    r"(?:lip\w*|gloss|make ?up|eye ?shadow|blush|foundation|powder|nail\w*|manicure|colou?rs?|tones?|shades?|palette"
    r"|look|frames)"
)
_SHADE = r"(?:(?:matte|glossy|pink|beige|eye|face|glasses|coloured|colored) )?"
INNOCENT = re.compile(
    rf"\b(?:nude {_SHADE}{_COSMETICS}|{_COSMETICS} in (?:a )?nude|naked (?:eyes?|flames?|mole rat)"
    r"|maine coon|van dyke|moby dick|dick (?:tracy|van|bruna|cheney)|blue tit|pussy (?:willow|cat|bow)"
    r"|(?:same|opposite|other|biological) sex|(?:change|swap|keep) (?:her|his|their|the) sex|cum laude|spic and span"
    r"|chink (?:of|in)|cock (?:an|one|her|his|your|the) (?:eyebrow|head)|(?:cabello|pelo|color) negro"
    r"|white power suit|rape of (?:europa|proserpina|the sabine)"
    # Ordinary words that would spell a listed one if the space between them were a disguise.
    r"|black faces?|yellow faces?|pen is|(?:top|bottom) less(?= \w)|james bond|be an er)\b"
)
