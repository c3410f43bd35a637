"""Where the language of docstrings differs from the English that WordNet counted."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


FUNCTION_WORDS = _set("""
    a an the this that these those it its they them their there you your we our he she his her
    is are was were be been being has have had having do does did can could may might must shall
    should will would and or but if then else than so as at by for from in into of on onto to with
    within without about after before between over under up out not no nor never each every all
    any some both either neither only also such which what when where whether while who whose how
    other another same more most less least one once otherwise until unless except
""")

# A paraphrase may neither gain nor lose one of these.
LOGICAL = _set("""
    not no nor never without except unless only each every all any both either neither or
    before after until than least most same between
""")

# Their everyday synonyms say something else to a programmer.
TECHNICAL = _set("""
    absolute add address angle append area argument array ascend attribute average bit block body
    boolean bottom byte call capital case character check child class code column common complex
    condition consecutive constant convert copy count cube cycle data date day decimal default
    degree depth descend dictionary difference digit directory distance divide divisor edge empty
    equal error even exception execute expression factor field file filter first float folder form
    format frequency function graph group hash head heap height hour image increment index input
    insert instance integer key kind last leaf left length letter level line list log long loop
    map match matrix maximum mean median merge message method middle minimum minute mode module
    month multiple name natural negative next node normal number object odd open order output page
    pair parameter parent part path pattern perfect point position positive power prime print
    process product program queue raise random range read real record result return reverse right
    root rotate round row run sample search second seed sentence sequence series set shift short
    side sign size sort space split square stack state step store string strip subject sum symbol
    table tail term test text time top total tree tuple type unique user value variable vector
    volume week weight whole width word write year yield zero
    animal associate city individual majority person python request require salary student usage
""")

# Words whose usual sense in a docstring is a rare one elsewhere. This table is model-written.
IN_PROGRAMMING: dict[tuple[str, str], tuple[str, ...]] = {
    ("accept", "VERB"): ("take", "receive"),
    ("appear", "VERB"): ("occur",),
    ("build", "VERB"): ("construct", "create"),
    ("calculate", "VERB"): ("compute", "determine"),
    ("check", "VERB"): ("test", "verify"),
    ("compute", "VERB"): ("calculate", "determine"),
    ("contain", "VERB"): ("hold", "include"),
    ("convert", "VERB"): ("transform", "turn"),
    ("count", "VERB"): ("tally",),
    ("create", "VERB"): ("make", "build", "produce"),
    ("delete", "VERB"): ("remove",),
    ("determine", "VERB"): ("find",),
    ("extract", "VERB"): ("retrieve",),
    ("find", "VERB"): ("determine", "identify"),
    ("generate", "VERB"): ("produce", "create"),
    ("get", "VERB"): ("obtain", "retrieve"),
    ("identify", "VERB"): ("recognize", "detect"),
    ("locate", "VERB"): ("find",),
    ("occur", "VERB"): ("appear",),
    ("remove", "VERB"): ("delete", "drop", "eliminate"),
    ("represent", "VERB"): ("denote",),
    ("retrieve", "VERB"): ("fetch", "obtain"),
    ("take", "VERB"): ("accept", "receive"),
    ("use", "VERB"): ("employ",),
    ("verify", "VERB"): ("check",),
    ("element", "NOUN"): ("item", "entry"),
    ("item", "NOUN"): ("element", "entry"),
    ("delimiter", "NOUN"): ("separator",),
    ("directory", "NOUN"): ("folder",),
    ("folder", "NOUN"): ("directory",),
    ("occurrence", "NOUN"): ("appearance",),
    ("separator", "NOUN"): ("delimiter",),
    ("sum", "NOUN"): ("total",),
    ("adjacent", "ADJ"): ("neighboring",),
    ("consecutive", "ADJ"): ("successive",),
    ("entire", "ADJ"): ("whole",),
    ("particular", "ADJ"): ("specific",),
    ("specific", "ADJ"): ("particular",),
}

# Names that say the same of a parameter. Any other gets a prefix.
ALIKE_NAMES = {
    "arr": ("array",),
    "array": ("arr",),
    "ch": ("char",),
    "char": ("ch",),
    "idx": ("index",),
    "index": ("idx",),
    "lst": ("items",),
    "n": ("num",),
    "num": ("number", "n"),
    "number": ("num", "n"),
    "numbers": ("nums",),
    "nums": ("numbers",),
    "string": ("text", "s"),
    "text": ("txt",),
    "val": ("value",),
    "value": ("val",),
    "xs": ("items",),
}
