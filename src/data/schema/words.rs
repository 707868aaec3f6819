//! Every list of words that a column's name or cells are held against.

/// Words with a comma and a space between.
#[derive(Clone, Copy)]
pub(super) struct WordList(&'static str);

impl WordList {
    pub(super) fn iter(self) -> impl Iterator<Item = &'static str> {
        self.0.split(", ")
    }

    pub(super) fn contains(self, word: &str) -> bool {
        self.iter().any(|own| own == word)
    }
}

/// Whose name alone says that rows belong to individuals.
pub(super) const INDIVIDUALS: WordList = WordList(
    "patient, subject, subj, participant, respondent, person, individual, customer, cust, client, \
     user, student, employee, member, account, firm, speaker, animal, mrn",
);
/// A few of these are a category, such as a car's maker. Only many are groups.
pub(super) const BODIES: WordList =
    WordList("company, household, family, hospital, clinic, school, device, session, ticker");
/// Words that say how a thing is identified.
pub(super) const IDENTIFIERS: WordList =
    WordList("id, no, nr, nbr, num, number, code, name, key, ref");
/// Words for what is shared by unrelated rows, however it is coded.
pub(super) const KINDS: WordList = WordList(
    "category, type, class, kind, status, level, grade, genre, code, zip, postcode, country, \
     region, model, diagnosis, source, version",
);
/// At either end of a name.
pub(super) const IDS: WordList = WordList("id, uuid, guid");
pub(super) const SHORT_IDS: WordList = WordList("pid, uid, sid, qid");
/// At the end of a name and, as pandas writes it, at the start.
pub(super) const ROW_NUMBERS: WordList = WordList("index, idx, key, row, no, nr, num, number");
pub(super) const UNNAMED: WordList = WordList("unnamed");
/// How Arrow names the index of a pandas frame.
pub(super) const STORED_INDEX: &str = "__index_level_";

/// Of a target whose numbers are classes, and of one whose numbers are not.
pub(super) const LABELS: WordList =
    WordList("class, label, type, category, grade, quality, digit, cluster, code, id");
pub(super) const AMOUNTS: WordList = WordList(
    "price, cost, amount, salary, income, sales, revenue, age, count, counts, number, num, total, \
     quantity, visits",
);

pub(super) const DATES: WordList = WordList("date, datetime, timestamp");
pub(super) const FOREIGN_DATES: WordList = WordList("datum, fecha");
/// As in `created_at`.
pub(super) const DATE_ENDINGS: WordList = WordList("at");
pub(super) const UNIX_TIMES: WordList = WordList("time, ts, epoch, unix, unixtime");
/// What a column that counts time may be called.
pub(super) const PERIODS: WordList = WordList("time, year, month, week, day, hour, period, t");
pub(super) const TIMESTAMPS: WordList = WordList("ts");
/// A date of birth does not say when a row happened. These may be part of a word.
pub(super) const BIRTH_STEMS: WordList = WordList("birth, geburt, naissance, nacimiento");
pub(super) const BIRTHS: WordList = WordList("dob, born, bday, bdate");
/// The parts of a date.
pub(super) const YEAR: WordList = WordList("year, yr");
pub(super) const MONTH: WordList = WordList("month, mnth");
pub(super) const DAY: WordList = WordList("day, day of month, dayofmonth");
pub(super) const HOUR: WordList = WordList("hour, hr");

/// Cells that are words, though they are as short as codes.
pub(super) const SAME_IN_ANY_CASE: WordList = WordList("m, f, y, n, no, ok, up, on");
pub(super) const TWO_LETTER_ANSWERS: WordList = WordList("OK, NO, SI, JA");
