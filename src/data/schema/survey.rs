//! Works out how a column's cells are to be understood, before it is given a role.

use foldhash::{HashMap, HashSet};

use super::dating::Undated;
use super::missing::Suspect;
use super::profile::Profile;
use super::subject::Subject;
use super::variants::SpellingGrounds;
use super::words::{SAME_IN_ANY_CASE, TWO_LETTER_ANSWERS};
use super::{dating, missing, quantities, variants};
use crate::data::table::{
    Cell, ColumnOptions, Convention, DateFormat, Declared, Marks, Matching, Strays, Unit,
    among_numbers, is_usual_mark, truth,
};

/// A column's convention, and its profile under that.
pub(super) struct Survey {
    pub(super) convention: Convention,
    pub(super) profile: Profile,
    /// Numbers that were found to be codes for "missing", and how many cells have one.
    pub(super) codes: Vec<f64>,
    pub(super) coded_cells: usize,
    /// Whether letter case was found to tell its labels apart.
    pub(super) is_cased: bool,
    /// Whether it was found to have values such as `3.1` and `3.10`, which are then no numbers.
    pub(super) has_distinct_numerals: bool,
    /// If it is a feature that holds dates or times.
    pub(super) date_format: Option<DateFormat>,
    pub(super) undated: Undated,
}

impl Survey {
    pub(super) fn new(subject: Subject<'_>, options: &ColumnOptions) -> Self {
        let given = as_given(options);
        let mut convention = given.clone();
        let mut profile = subject.profile(&given);
        let mut is_cased = false;
        let is_declared = subject.declared() == Some(Declared::Categories);
        if let Some(spellings) = &profile.spellings {
            let words: HashMap<&str, usize> = (spellings.iter())
                .filter(|(word, _)| !is_usual_mark(word))
                .map(|(word, &rows)| (word.as_str(), rows))
                .collect();
            if options.missing.is_none()
                && profile.numbers == 0
                && spellings.contains_key("NA")
                && are_two_letter_codes(&words)
            {
                convention.marks = Marks::AllButNa;
            }
            if options.missing.is_none()
                && is_declared
                && spellings.keys().any(|word| word != "?" && is_usual_mark(word))
            {
                convention =
                    Convention { marks: Marks::None, ..convention }.with_missing(Cell::Word("?"));
            }
            if options.matching == Matching::Loose {
                // Declared values may be two truths, but never two ways to write one.
                convention.is_truth = are_truths(&words, &profile)
                    && !(is_declared && words.len() + profile.distinct_numbers > 2);
                is_cased = !convention.is_truth && is_case_meaningful(&words);
                convention.matching = if is_cased { Matching::Exact } else { Matching::Loose };
            }
        }
        if !is_declared && let Some(notation) = quantities::notation(subject, &profile) {
            // A few cells in a unit that cannot be converted are no slips to be mended.
            if notation.unit != Unit::None && options.missing.is_none() && subject.answers.is_some()
            {
                convention.strays = Strays::Missing;
            }
            convention.notation = Some(notation);
        }
        if convention != given && profile.words > 0 {
            profile = subject.profile(&convention);
        }
        let mut survey = Self {
            convention,
            profile,
            codes: Vec::new(),
            coded_cells: 0,
            is_cased,
            has_distinct_numerals: false,
            date_format: None,
            undated: Undated::default(),
        };
        if options.missing.is_none()
            && !is_declared
            && survey.profile.numbers > survey.profile.strays
        {
            survey.find_codes(subject);
        }
        if subject.answers.is_some() {
            survey.find_dates(subject, options);
        }
        let has_no_categories =
            survey.convention.notation.is_some() || survey.date_format.is_some();
        if !survey.convention.is_truth
            && !has_no_categories
            && subject.declared() != Some(Declared::Numbers)
        {
            let is_exact = is_declared || options.matching == Matching::Exact;
            survey.find_variants(
                subject,
                if is_exact { SpellingGrounds::Declared } else { SpellingGrounds::Observed },
            );
        }
        survey
    }

    fn find_dates(&mut self, subject: Subject<'_>, options: &ColumnOptions) {
        self.date_format =
            dating::format(subject, &self.profile, &self.convention, options.date_order);
        let Some(format) = self.date_format else { return };
        self.undated = Undated::of(subject, &self.convention, format);
        if options.missing.is_some() {
            self.undated.never.clear();
        }
        for never in &self.undated.never {
            self.convention = self.convention.clone().with_missing(never.as_str().into());
        }
    }

    /// Takes as missing the codes that it finds.
    fn find_codes(&mut self, subject: Subject<'_>) {
        for Suspect { code, cells } in missing::codes(subject, &self.convention, &self.profile) {
            self.convention.missing_numbers.push(code);
            self.codes.push(code);
            self.coded_cells += cells;
        }
        if !self.codes.is_empty() {
            self.profile = subject.profile(&self.convention);
        }
    }

    fn find_variants(&mut self, subject: Subject<'_>, grounds: SpellingGrounds) {
        /// More numbers than this are amounts, however they are spelled.
        const MOST_LEVELS: usize = 50;
        let mut apart = variants::apart(subject, &self.convention, &self.profile, grounds);
        let is_a_numeral = |text: &String| matches!(Cell::from(text.as_str()), Cell::Number(_));
        // Exact matching tells words apart already.
        apart.retain(|text| self.convention.matching == Matching::Loose || is_a_numeral(text));
        if apart.is_empty() {
            return;
        }
        let numerals = apart.iter().filter(|text| is_a_numeral(text)).count();
        self.convention.apart = apart;
        self.profile = subject.profile(&self.convention);
        self.profile.distinct_numbers += numerals;
        self.has_distinct_numerals = numerals > 0
            && grounds == SpellingGrounds::Observed
            && self.profile.distinct_numbers <= MOST_LEVELS;
    }

    /// One that merges no spellings, and takes only the given cells as missing. Where the usual
    /// one loses nothing either, it is that, which forgives more in later files.
    pub(super) fn as_written(subject: Subject<'_>, options: &ColumnOptions) -> Self {
        let missing = Some(options.missing.clone().unwrap_or_default());
        let strict =
            ColumnOptions { missing, matching: Matching::Exact, ..ColumnOptions::default() };
        let [usual, strict] = [options, &strict].map(|options| Self::new(subject, options));
        let counts = |survey: &Self| (survey.profile.filled(), survey.profile.distinct());
        if counts(&usual) == counts(&strict) { usual } else { strict }
    }
}

fn as_given(options: &ColumnOptions) -> Convention {
    let usual = Convention {
        matching: options.matching,
        strays: Strays::MissingWithoutDigits,
        ..Convention::default()
    };
    match &options.missing {
        None => usual,
        Some(cells) => {
            let only_blanks = Convention { marks: Marks::None, strays: Strays::Refused, ..usual };
            cells
                .iter()
                .fold(only_blanks, |convention, cell| convention.with_missing(cell.as_str().into()))
        }
    }
}

fn are_two_letter_codes(words: &HashMap<&str, usize>) -> bool {
    let is_code =
        |word: &str| word.len() == 2 && word.bytes().all(|byte| byte.is_ascii_uppercase());
    // `NO` beside `OK` is no country.
    let is_an_answer = words.keys().all(|&word| TWO_LETTER_ANSWERS.contains(word));
    !is_an_answer && words.keys().all(|word| is_code(word))
}

/// Whether every value says true or false. Single letters must be one pair: `f` and `n` may be anything.
fn are_truths(words: &HashMap<&str, usize>, profile: &Profile) -> bool {
    let words = || words.keys().filter(|word| among_numbers(word).is_none());
    let letters: HashSet<String> =
        words().filter(|word| word.len() == 1).map(|word| word.to_lowercase()).collect();
    let are_within = |pair: [&str; 2]| letters.iter().all(|letter| pair.contains(&letter.as_str()));
    let are_bits =
        profile.numbers == 0 || profile.is_whole && profile.low >= 0.0 && profile.high <= 1.0;
    are_bits
        && words().all(|word| truth(Cell::Word(word)).is_some())
        && (are_within(["y", "n"]) || are_within(["t", "f"]))
}

/// Whether some labels differ only in letter case, as the genotypes `AA` and `Aa` do, and are too
/// common to be slips. A word is the same word in capitals, but a short code need not be.
fn is_case_meaningful(words: &HashMap<&str, usize>) -> bool {
    let mut alike: HashMap<String, Vec<(&str, usize)>> = HashMap::default();
    words.iter().for_each(|(&word, &rows)| {
        alike.entry(word.to_lowercase()).or_default().push((word, rows))
    });
    let is_ordinary = |word: &str| {
        let mut tails = word.split(|c: char| !c.is_alphabetic()).map(|part| part.chars().skip(1));
        word == word.to_uppercase() || tails.all(|mut tail| tail.all(|c| !c.is_uppercase()))
    };
    let are_apart = |(lower, spellings): (&String, &Vec<(&str, usize)>)| {
        let total: usize = spellings.iter().map(|&(_, rows)| rows).sum();
        let common: Vec<&str> = spellings
            .iter()
            .filter(|&&(_, rows)| rows >= 5 && 10 * rows >= total)
            .map(|&(word, _)| word)
            .collect();
        let is_code = lower.chars().count() <= 2 && !SAME_IN_ANY_CASE.contains(lower);
        (common.len() > 1)
            .then(|| is_code || common.iter().filter(|word| !is_ordinary(word)).count() > 1)
    };
    let verdicts: Vec<bool> = alike.iter().filter_map(are_apart).collect();
    2 * verdicts.iter().filter(|&&apart| apart).count() > verdicts.len()
}
