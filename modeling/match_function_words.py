"""English function words and set phrases, by group. Those of one line mean the same, and the first is their key."""

_GROUPS = {
    "modal": """
        must, shall, have to, has to, need to, needs to, required to, obliged to, obligated to, have got to
        may, can, able to, allowed to, permitted to, entitled to, have the right to, has the right to
        might, could
        should, ought to, supposed to
        will
        would
        need not, not have to, not need to, not required to, not obliged to, not obligated to
    """,
    "negation": """
        not, no, never, none, neither, without, nobody, no one, nothing, nowhere, no longer, in no event, by no means, \
            fail to, fails to, failed to, unable to, prohibited from, forbidden to
        nor
    """,
    "quantifier": """
        all, every, each, each and every, any and all
        any
        some, several, a few, a number of
        most, the majority of, a majority of
        many, much, numerous, a lot of, lots of
        few
        only, solely, exclusively
        always, at all times
        often, usually, frequently, generally, typically, normally
        sometimes, occasionally, from time to time
        rarely, seldom, hardly, barely, scarcely
        everyone, everybody
        someone, somebody
        everything
        something
    """,
    "condition": """
        if, provided that, providing that, in the event that, in the event of, in case, as long as, so long as, \
            on condition that, on the condition that, assuming that
        only if, only when, only where
        if and only if, iff
        unless, except if, except when, except where
        except, except for, excluding, other than, apart from, save for, with the exception of
        even if, even when, whether or not, regardless of, irrespective of, notwithstanding
        subject to, conditional on, contingent on, contingent upon
    """,
    "conjunction": """
        and, &, as well as
        or
        and/or, and / or
    """,
    "bound": """
        at least, ≥, >=, no less than, not less than, no fewer than, not fewer than, a minimum of, \
            greater than or equal to
        at most, ≤, <=, no more than, not more than, no greater than, not greater than, a maximum of, \
            not exceeding, not to exceed, less than or equal to
        more than, >, greater than, in excess of
        less than, <, fewer than
        ≠, !=
        ±, +/-
    """,
    "preposition": """
        before, prior to, ahead of, in advance of, earlier than
        after, subsequent to, later than
        by, no later than, not later than, on or before
        until, till
        to, toward, towards
        into, onto
        from, out of
        on, upon
        in, inside
        above, over
        below, under, beneath
        during, throughout
        among, amongst, between
        through, via
        about, regarding, concerning, with respect to, with regard to
        of, 's
        at
        for
        with
        as
        since
        within
        outside, beyond
        against
        behind
        off
        out
        up
        down
    """,
    "pronoun": """
        i, me, my, mine, myself
        we, us, our, ours, ourselves
        you, your, yours, yourself, yourselves
        he, him, his, himself
        she, her, hers, herself
        they, them, their, theirs, themselves
    """,
    "auxiliary": """
        be, am, is, are, was, were, been, being
        have, has, had, having
        do, does, did
    """,
    "filler": """
        the
        a, an
        this, these, those
        that, which, who, whom
        it, its, itself
        but, however, yet, although, though, whereas, while, whilst, nevertheless
        because, due to, owing to, because of
        so, thus, therefore, hence, consequently, as a result
        also, too, moreover, furthermore, additionally, in addition, not only, both, either
        such as, for example, for instance, eg
        in order to, so as to
        there, here
        then
        than
        such
        when, where
        what
        how
    """,
}
# Each phrase's group and key.
FUNCTION_WORDS = {
    tuple(phrase.split()): (group, line.split(",")[0].strip())
    for group, lines in _GROUPS.items()
    for line in lines.strip().splitlines()
    for phrase in line.split(",")
}
LONGEST_PHRASE = {phrase[0]: len(phrase) for phrase in sorted(FUNCTION_WORDS, key=len)}  # by its first word
