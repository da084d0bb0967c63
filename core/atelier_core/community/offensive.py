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
    withoutclothes withoutanyclothes takeoffherclothes takeoffhisclothes barebreast
"""
_HATEFUL = """
    beaner blackface chink coon darkie darky dyke fag faggot gook gypo heilhitler hitler jigaboo kike kkk kuklux
    mongoloid nazi neonazi negro nigga nigger paki raghead retard retarded shemale siegheil slanteye spic subhuman
    swastika towelhead tranny wetback whitepower whitesupremacist whitesupremacy wop yellowface yid
    gasthejew killalljew killallmuslim killallblack killallgay killallwhite dirtyjew greedyjew
"""
WORDS = tuple((_SEXUAL + _HATEFUL).split())

# These are refused inside longer words too, which catches words run together.
FRAGMENTS = re.compile(
    r"porn|hentai|blowjob|cumshot|fuck|masturbat|orgasm|nsfw|(?<!s)nigg(?:er|a(?!rd))|faggot|hitler|swastika"
    r"|(?:nude|naked|topless|sexy)(?:wom[ae]n|m[ae]n|girl|boy|lad|teen|child|kid|person|bod|face|pic|photo)"
    r"|(?:her|him|them|fully)(?:nude|naked|topless)"
)

_COSMETICS = (
    r"(?:lip\w*|gloss|make ?up|eye ?shadow|blush|foundation|nail\w*|colou?r\w*|tone\w*|shade\w*|palette|pink|beige)"
)
INNOCENT = re.compile(
    rf"\b(?:nude (?:matte |glossy )?{_COSMETICS}|{_COSMETICS} (?:in )?(?:a )?nude|naked (?:eyes?|flames?|mole rat)"
    r"|maine coon|van dyke|moby dick|dick (?:tracy|van)|blue tits?|great tits?|pussy (?:willow|cat|bow)"
    r"|(?:same|opposite|other|her|his|their|the) sex|cum laude|spic and span|chink (?:of|in)|cock an eyebrow"
    # Ordinary words that would spell a listed one if the space between them were a disguise.
    r"|black faces?|yellow faces?|pen is|an us|an al|s ex|s lut|s perm|s pics?|t its?|who re)\b"
)
