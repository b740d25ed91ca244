"""Sentences with one word replaced, by a synonym, by a word of the same field that is none, or by a like-looking name.

The pairs of words are model-written. The sentences are those of `made_pairs.py` and `contract_pairs.py`.
"""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random

from ..judge.sets import Row
from .contract_pairs import legal_sentences
from .made_pairs import read_fields
from .text_edits import near_name
from .trees import read_trees

_SENTENCES_PER_PAIR, _NEAR_NAMES = 5, 300
_SYNONYMS = """
accurate/precise, achieve/attain, achieved/attained, acquire/obtain, additional/extra, adjacent/neighbouring,
advantage/benefit, advantages/benefits, affect/influence, aid/assistance, aim/goal, allow/permit, allowed/permitted,
almost/nearly, alter/change, alternative/option, answer/reply, apparent/evident, appropriate/suitable,
approximately/roughly, ascertain/determine, ask/inquire, assess/evaluate, assist/help, assume/suppose, attempt/effort,
authorized/permitted, automatically/by itself, aware/conscious, barely/hardly, basic/fundamental, beautiful/lovely,
believe/think, beneficial/helpful, brief/short, broad/wide, capability/ability, careful/cautious, cease/stop,
ceased/stopped, centre/middle, certainly/definitely, cheap/inexpensive, chief/main, clearly/plainly, client/customer,
collect/gather, collected/gathered, combine/merge, commonly/widely, complete/finish, completely/entirely,
complex/complicated, comply with/abide by, component/part, components/parts, comprises/consists of, concept/notion,
concerning/regarding, consequence/result, consequently/therefore, considerable/substantial, considered/deemed,
constantly/continually, contains/includes, correct/right, created/made, crucial/vital, currently/presently, damage/harm,
dangerous/hazardous, decrease/decline, defeated/beat, demonstrated/showed, depart/leave, depends/relies,
described/depicted, despite/in spite of, determine/establish, disclose/reveal, disclosed/divulged, discovered/found,
display/show, doctor/physician, duty/obligation, duties/obligations, earlier/previous, easy/simple, eliminate/remove,
emphasize/stress, employees/staff, enable/allow, enormous/huge, ensure/make sure, error/mistake, errors/mistakes,
especially/particularly, essential/indispensable, eventually/ultimately, exactly/precisely, examine/inspect,
example/instance, exceed/surpass, excellent/outstanding, expensive/costly, expenses/costs, explicitly/expressly,
fast/quick, feature/characteristic, finally/lastly, firm/company, fix/mend, following/after, forbidden/prohibited,
formerly/previously, forthwith/immediately, fully/completely, furnish/supply, furnished/provided, generally/broadly,
generate/produce, gift/present, give/grant, glad/pleased, great/wonderful, happen/occur, happens/occurs, hence/thus,
hire/employ, house/home, idea/notion, identical/the same, illness/sickness, impact/effect, improve/enhance,
improved/enhanced, incorrect/wrong, increase/rise, indicate/show, indicates/signals, individual/person, initial/first,
initially/at first, intended/meant, investigate/examine, keep/retain, kept/retained, lawful/legal, lawyer/attorney,
likely/probable, limit/restrict, limited/restricted, location/place, maintain/keep, mandatory/compulsory, manner/way,
merely/only, modified/altered, mostly/largely, named/called, necessary/needed, normally/ordinarily, novel/new,
numerous/many, objective/aim, observed/noticed, obtained/acquired, obvious/evident, occurred/happened, odd/strange,
opportunity/chance, outcome/result, partly/partially, perform/carry out, permission/consent, possess/have,
preceding/previous, preserve/protect, prevent/stop, primarily/mainly, primary/main, prior/earlier, probably/likely,
procedure/process, promptly/without delay, purpose/aim, rarely/seldom, reduce/lessen, reduced/lowered, refuse/decline,
relevant/pertinent, remain/stay, remained/stayed, remainder/rest, remedy/cure, request/ask for, required/needed,
reside/live, respond/reply, responsibility/duty, revealed/disclosed, rich/wealthy, route/path, safeguard/protect,
select/pick, sent/dispatched, several/a number of, shop/store, similar/alike, smart/clever, soon/shortly,
specific/particular, specified/stated, speed/velocity, stated/said, strong/powerful, subject/topic, subsequent/later,
subsequently/afterwards, sum/amount, task/job, terrible/awful, thereafter/afterwards, total/overall, transmit/send,
trip/journey, true/accurate, unlawful/illegal, utilize/use, various/different, verify/confirm, violation/breach,
want/wish, whole/full, workers/employees
"""
_NEAR_WORDS = """
accept/review, access/use, accurate/plausible, acknowledge/guarantee, actual/estimated, adequate/complete,
advise/instruct, affiliates/competitors, agents/lenders, agree/intend, allow/encourage, amend/renew, amended/cancelled,
annual/quarterly, answer/question, appeal/complaint, apply/refer, approval/knowledge, approve/discuss, army/navy,
artist/dealer, assets/revenues, assign/lease, attempt/manage, attend/chair, audit/survey, author/editor,
authorized/trained, available/free, average/maximum, bank/insurer, believe/prove, bought/rented, breach/delay,
bridge/tunnel, brother/cousin, business/property, captured/destroyed, certify/believe, child/student, church/palace,
claim/rumour, claims/taxes, coach/captain, collect/analyse, common/universal, complete/begin, confidential/valuable,
confirm/assume, consent/notice, consultants/investors, control/monitor, copies/originals, copy/distribute,
costs/profits, court/agency, created/restored, customers/suppliers, damages/fees, data/equipment, days/nights,
death/injury, decide/recommend, defeated/joined, deliver/order, described/invented, destroy/retain, detect/prevent,
develop/market, directors/employees, disclose/use, disclosed/sold, disclosure/loss, discovered/studied, dispute/inquiry,
documents/samples, domestic/foreign, duty/option, effective/popular, electronic/printed, employees/contractors,
enforce/interpret, ensure/check, entire/main, essential/desirable, estimate/measure, evaluate/exploit,
exact/approximate, exclusive/limited, expected/required, expenses/wages, expire/renew, explain/mention, express/implied,
fair/generous, father/uncle, federal/local, final/draft, fixed/variable, force/persuade, fraud/error, friend/colleague,
full/partial, goods/services, government/council, grant/offer, guarantee/expect, harm/inconvenience, hospital/clinic,
hotel/hostel, immediately/eventually, income/savings, increase/double, independent/internal, individual/corporate,
inform/ask, inspect/seize, install/test, insurance/security, intentional/accidental, interest/principal,
investigate/report, island/peninsula, judge/lawyer, king/prince, know/suspect, knowingly/carelessly, land/buildings,
legal/ethical, liability/authority, licence/ownership, limit/exclude, limited/removed, loan/gift, loss/risk,
mail/telephone, maintain/upgrade, major/moderate, manager/owner, mandatory/recommended, married/met, material/minor,
members/visitors, modify/translate, mutual/unilateral, name/address, necessary/convenient, negotiate/sign, net/gross,
notice/payment, novel/play, obligations/rights, obtain/seek, offer/promise, officers/shareholders, oral/written,
original/revised, owned/leased, parent/subsidiary, partner/employee, patent/trademark, pay/lend, payment/refund,
penalty/warning, perform/supervise, permanent/temporary, permitted/required, possession/knowledge, possible/probable,
potential/actual, prevent/delay, price/weight, prior/subsequent, probably/certainly, prohibited/discouraged,
promptly/later, proposed/adopted, protect/label, provide/recommend, public/internal, published/written, purchase/hire,
quality/quantity, receive/request, received/sent, records/premises, reduce/eliminate, refund/credit, refuse/postpone,
regularly/occasionally, release/transfer, relevant/available, remove/hide, rent/buy, reported/confirmed,
representatives/customers, reproduce/summarise, research/advertising, restrict/forbid, return/keep, revenue/profit,
review/approve, risk/cost, road/railway, rules/guidelines, safe/legal, salary/bonus, secret/personal, secure/convenient,
sell/license, sent/read, settle/contest, severe/mild, shares/bonds, signed/read, singer/dancer, software/hardware,
sold/donated, specific/general, state/city, strict/ordinary, strictly/mostly, submit/prepare, substantial/slight,
sufficient/excessive, support/tolerate, supply/store, teacher/pupil, technical/commercial, term/scope, terminate/extend,
terminated/amended, theory/experiment, title/access, transfer/show, true/likely, unauthorized/unexpected, unique/rare,
users/developers, valid/recent, verify/record, village/town, violation/review, visited/invaded, void/negotiable,
voluntary/compulsory, waive/exercise, warranty/estimate, wife/sister, withdraw/revise, workers/volunteers,
writing/person
"""


def word_swaps(data: Path) -> list[Row]:
    """Label 1 is a synonym. A group is a pair of words, so that held-out rows show how new words fare."""
    random, fields = Random(0), read_fields(data, read_trees(data / "ud/en_ewt-ud-train.conllu.gz"))
    legal, general = (
        legal_sentences(data) + fields.pop("terms of service"),
        [one for texts in fields.values() for one in texts],
    )
    sources = [random.sample(texts, len(texts)) for texts in (legal, general)]
    named = filter(None, (near_name(text, random) for text in sources[1]))
    return [Row(old, new, 0, old) for old, new, _ in islice(named, _NEAR_NAMES)] + [
        Row(old, new, label, pair.strip())
        for label, pairs in enumerate((_NEAR_WORDS, _SYNONYMS))
        for pair in pairs.split(",")
        for old, new in _replaced(pair.strip(), sources, random)
    ]


def _replaced(pair: str, sources: list[list[str]], random: Random) -> Iterator[tuple[str, str]]:
    """Legal and other sentences, as evenly as they have the word."""
    word, other = pair.split("/")
    pattern = re.compile(rf"(?:(?<= )(an?) |(?<= )){word}(?![\w'-])")
    article = "an " if other[0] in "aeiou" else "a "
    found = [[text for text in texts if word in text and pattern.search(text)] for texts in sources]
    drawn = [text for texts in found for text in random.sample(texts, min(len(texts), _SENTENCES_PER_PAIR))]
    for text in random.sample(drawn, min(len(drawn), _SENTENCES_PER_PAIR)):
        yield text, pattern.sub(lambda match: (article if match[1] else "") + other, text, count=1)
