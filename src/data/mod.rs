//! From a file to a table, from a table to roles for its columns, and from those to a matrix.

mod encode;
pub(crate) mod limits;
mod read;
mod schema;
mod series;
mod split;
mod table;
mod text;

pub(crate) use encode::{
    Affine, Basis, Categorical, Cycle, DAYS_PER_YEAR, Date, Encoder, Feature, GatedBasis, Indexed,
    Input, Kind, NOT_AN_EXPOSURE, Numeric, Output, Scaling, Units, clock, learn_features,
    pooling_notices,
};
pub(crate) use limits::TINY;
pub use read::{Arriving, ReadOptions, Separator};
pub(crate) use read::{Expected, Metadata, Reader};
pub(crate) use schema::{
    GroupSums, Groups, Labels, Leak, MOST_INDICATORS, Nominee, Schema, Structure, Target, Timeline,
    Transform, Treatment, Weights, find_leak, indicate, nominees, period_edges, phrase_columns,
    ranks_by_value, related_columns,
};
pub(crate) use series::{
    FoundPanel, LagRows, Lags, Panel, Query, Season, SeriesNumbers, SeriesPeriod, SeriesScale,
    find_panel,
};
pub(crate) use split::{Folds, MOST_FOLDS, Share, Use, is_truth_table};
pub(crate) use table::{
    Binding, Block, Bound, CJK_MARKS, Calendar, Convention, DateFormat, Digits, Heading, MONTHS,
    Marks, Notation, SECONDS_PER_DAY, Spreading, Strays, WEEKDAYS, abbreviations, date_text,
    index_name,
};
pub use table::{
    Cell, Column, ColumnOptions, DateOrder, Decimal, Matching, Pick, Role, Spelled, Table, Task,
    Values,
};
#[cfg(test)]
pub(crate) use table::{FALSE, MISSING, MISSING_AMONG_NUMBERS, TRUE};
pub(crate) use text::{Letter, TermRules, Text, TextCoder};
