//! The column to predict: its classes or its numbers, and each row's answer.

use foldhash::HashMap;

use super::profile::{Profile, Stray};
use crate::data::block::Block;
use crate::data::cell::{Cell, Matching};
use crate::data::column::{ColumnOptions, Task};
use crate::data::heading::Heading;
use crate::data::limits;
use crate::data::table::Table;
use crate::error::{Error, Result};
use crate::matrix::Matrix;
use crate::message::{Notice, Topic, message};
use crate::setting::Setting;
use crate::text::{listed, quoted};

/// Whole numbers are classes if there are no more of them than this.
const MOST_NUMBERED_CLASSES: usize = 20;

/// The column to predict.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub(crate) name: String,
    /// In the training file, from 0.
    pub(crate) position: usize,
    /// As first spelled. Empty for regression. Of two, the second is the positive one.
    pub(crate) classes: Vec<String>,
    /// What each class's cells have in common, whatever their spelling.
    pub(crate) keys: Vec<String>,
}

impl Target {
    pub(crate) fn task(&self) -> Task {
        if self.classes.is_empty() { Task::Regression } else { Task::Classification }
    }

    pub(super) fn infer(
        table: &Table,
        position: usize,
        profile: &Profile,
        options: &ColumnOptions,
        notices: &mut Vec<Notice>,
    ) -> Result<Self> {
        let name = table.heading.names[position].clone();
        let place = || table.heading.place().column(&name);
        if profile.filled() == 0 {
            return Err(place().error(message![
                "the target is missing in every row. Choose another with ",
                Setting::Target
            ]));
        }
        let mut target =
            Self { name: name.clone(), position, classes: Vec::new(), keys: Vec::new() };
        let is_numbers = profile.numbers > profile.strays && profile.codes == 0;
        let has_few = profile.is_whole && profile.distinct_numbers <= MOST_NUMBERED_CLASSES;
        // Two values are two classes, even 0.5 and 1.5.
        let may_be_classes =
            !is_numbers || has_few || profile.distinct_numbers <= 2 && profile.numbers > 4;
        if options.task.map_or(may_be_classes, |task| task == Task::Classification) {
            let most = if options.task.is_none() && is_numbers {
                MOST_NUMBERED_CLASSES
            } else {
                limits::CLASSES
            };
            match find_classes(table, position, options.matching, most) {
                Some(classes) => target.take_classes(classes, options, notices)?,
                None if most == MOST_NUMBERED_CLASSES => {}
                None => {
                    return Err(place().error(message![
                        format!("the target has more than the limit of {most} classes"),
                        ". Is it the right column (",
                        Setting::Target,
                        ")?"
                    ]));
                }
            }
        }

        let is_rare = profile.rarest_stray < 5 && 20 * profile.strays < profile.numbers;
        if let Some(Stray { place, word }) = &profile.first_stray
            && (target.classes.is_empty() || is_numbers && is_rare && options.task.is_none())
        {
            return Err(place.clone().error(message![
                quoted(word),
                " is not a number, though the target's other values are",
                ". Mend the cell or, if the values are labels, use ",
                Setting::Task.to("classification")
            ]));
        }
        match &target.classes[..] {
            [only] => {
                return Err(place().error(format!(
                    "every row has the same class, {}, so there is nothing to learn",
                    quoted(only)
                )));
            }
            [] if profile.low == profile.high => {
                return Err(place().error(format!(
                    "the target is {} in every row, so there is nothing to learn",
                    profile.low
                )));
            }
            [] if options.positive.is_some() => {
                return Err(Error::Settings(message![
                    Setting::Positive,
                    " needs two classes, but the target is a number"
                ]));
            }
            _ => {}
        }
        if options.task.is_none() {
            let (name, classes) = (quoted(&name), target.classes.len());
            notices.push(match (classes, is_numbers) {
                (0, _) => Topic::Target.guess(
                    format!("Predicting {name} as a number"),
                    Setting::Task.to("classification"),
                ),
                (_, true) => Topic::Target.guess(
                    format!("Predicting {name} as {classes} classes"),
                    Setting::Task.to("regression"),
                ),
                (_, false) => Topic::Target
                    .notice(format!("Predicting {name} as {classes} classes, since it is text")),
            });
        }
        Ok(target)
    }

    fn take_classes(
        &mut self,
        mut classes: Vec<Class>,
        options: &ColumnOptions,
        notices: &mut Vec<Notice>,
    ) -> Result<()> {
        classes.sort_by(|a, b| a.number.total_cmp(&b.number).then_with(|| a.key.cmp(&b.key)));
        for class in classes.iter().filter(|class| class.spellings.len() > 1).take(10) {
            let took = format!("Took {} as one class", listed(&class.spellings));
            notices.push(Topic::Target.guess(took, Setting::Matching.to("exact")));
        }
        if let Some(positive) = &options.positive {
            let key = options.matching.key(Cell::from(positive.as_str()));
            let labels = listed(classes.iter().map(|class| &class.spellings[0]));
            match classes.iter().position(|class| class.key == key) {
                _ if classes.len() > 2 => {
                    return Err(Error::Settings(message![
                        Setting::Positive,
                        format!(" needs two classes, but there are {}", classes.len())
                    ]));
                }
                Some(0) => classes.reverse(),
                Some(_) => {}
                None => {
                    return Err(Error::Settings(message![
                        Setting::Positive.to(quoted(positive)),
                        format!(" is not one of the classes, {labels}")
                    ]));
                }
            }
        }
        (self.keys, self.classes) =
            classes.into_iter().map(|mut c| (c.key, c.spellings.swap_remove(0))).unzip();
        Ok(())
    }

    /// A file that is cut short in its last label would otherwise gain a class.
    pub(super) fn check_last_label(&self, table: &Table, answers: &Matrix) -> Result<()> {
        let Some(block) = table
            .blocks
            .last()
            .filter(|block| block.lacks_line_end && self.position + 1 == block.columns.len())
        else {
            return Ok(());
        };
        let last = answers.at(table.rows() - 1);
        let Some(key) = self
            .keys
            .get(last as usize)
            .filter(|_| answers.iter().filter(|&a| a == last).count() == 1)
        else {
            return Ok(());
        };
        let is_cut_from = |(class, whole): (usize, &String)| {
            whole.len() > key.len()
                && whole.starts_with(key)
                && answers.iter().filter(|&a| a == class as f64).count() > 1
        };
        if key.parse::<f64>().is_ok() || !self.keys.iter().enumerate().any(is_cut_from) {
            return Ok(());
        }
        Err(table.heading.at(block, block.rows - 1, self.position).error(format!(
            "the file ends within the label {}, so it seems cut short. If that label is meant, end the line",
            quoted(&self.classes[last as usize])
        )))
    }

    /// Each row's class number or value, or NaN where it has no label.
    pub(crate) fn answers(
        &self,
        heading: &Heading,
        block: &Block,
        column: usize,
        matching: Matching,
    ) -> Result<Vec<f64>> {
        if self.classes.is_empty() {
            if let Some((word, row)) = block.stray_word(column) {
                return Err(heading
                    .at(block, row, column)
                    .error(format!("{} is not a number", quoted(word))));
            }
            let mut values = vec![0.0; block.rows];
            block.read_numbers(column, 0, &mut values);
            return Ok(values);
        }
        let levels = block.levels(column);
        let class = |&(cell, row): &(Cell<'_>, usize)| {
            let key = matching.key(cell);
            match self.keys.iter().position(|known| *known == key) {
                Some(class) => Ok(class as f64),
                None if cell == Cell::Missing => Ok(f64::NAN),
                None => {
                    let label = if let Cell::Word(word) = cell { word } else { &key };
                    let problem = format!(
                        "{} is not one of the model's classes, {}",
                        quoted(label),
                        listed(&self.classes)
                    );
                    Err(heading.at(block, row, column).error(problem))
                }
            }
        };
        let classes: Vec<f64> = levels.cells.iter().map(class).collect::<Result<_>>()?;
        Ok(levels.codes.iter().map(|&code| classes[code as usize]).collect())
    }
}

struct Class {
    key: String,
    /// Numbers sort by value, and before words.
    number: f64,
    spellings: Vec<String>,
}

/// `None` if there are more than `most`.
fn find_classes(
    table: &Table,
    column: usize,
    matching: Matching,
    most: usize,
) -> Option<Vec<Class>> {
    let mut classes: HashMap<String, Class> = HashMap::default();
    for block in &table.blocks {
        for (cell, _) in block.levels(column).cells {
            let (number, spelling) = match cell {
                Cell::Missing => continue,
                Cell::Number(number) => (number, block.columns[column].numeral(number)),
                Cell::Word(word) => (f64::INFINITY, word.to_owned()),
            };
            let class = classes.entry(matching.key(cell).into_owned()).or_insert_with_key(|key| {
                Class { key: key.clone(), number, spellings: Vec::new() }
            });
            let is_new = number.is_infinite()
                && class.spellings.len() < 20
                && !class.spellings.contains(&spelling);
            if class.spellings.is_empty() || is_new {
                class.spellings.push(spelling);
            }
            if classes.len() > most {
                return None;
            }
        }
    }
    Some(classes.into_values().collect())
}
