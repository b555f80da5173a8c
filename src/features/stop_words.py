"""Words with no meaning of their own: articles, pronouns, prepositions, conjunctions and auxiliaries.

The published lists also hold words such as better, down and mejor, which are the very ones that carry sentiment.
All are spelt as `terms.words` leaves them: in lower case, with no accents.
"""

FUNCTION_WORDS = {
    "en": "a about am an and any are as at be been being both by did do does doing during each for from had has "
    "have having he her here hers herself him himself his how i if in into is it its itself ll me my myself "
    "of on or other our ours ourselves own re s same she so some such than that the their theirs them "
    "themselves then there these they this those through to until ve was we were what when where which while "
    "who whom why will with you your yours",
    "es": "a al algo algun alguna algunas alguno algunos ante aquel aquella aquello asi cada como con cual cuales "
    "cuando de del desde donde durante e el ella ellas ellos en entre era eran eres es esa esas ese eso esos "
    "esta estaba estaban estamos estan estar estas este esto estos estoy fue fueron ha haber habia habian han "
    "has hasta hay he hemos la las le les lo los me mi mis nos nosotras nosotros nuestra nuestras nuestro "
    "nuestros o os otra otras otro otros para por porque que quien quienes se sea sean ser sera seran si sido "
    "siendo sobre somos son soy su sus tambien te ti tu tus u un una unas uno unos usted ustedes y ya yo",
    "zh": "的 了 和 与 及 或 在 是 于 之 其 这 那 我 你 他 她 它 们 也 而 把 被 着 吗 呢 吧 啊",
}
NEGATIONS = {
    "en": "no not nor never none neither nothing without",
    "es": "no ni sin nunca nada nadie ningun ninguna ninguno tampoco jamas",
    "zh": "不 没 无 未 非",
}


def stop_words(language: str, keep_negations: bool) -> list[str]:
    """Empty for a language with no list."""
    lists = [FUNCTION_WORDS] if keep_negations else [FUNCTION_WORDS, NEGATIONS]
    return sorted(word for own in lists for word in own.get(language, "").split())
