//! The plan language. `docs/plans.md` describes it.

use askdf_table::Kind;

use crate::conditions::{is_number, joined};
use crate::goals::{Goal, Plan, Rank, Step};
use crate::groups::{Groups, Sequel};
use crate::measures::Measure;
use crate::names::Names;
use crate::series::{Binding, Series};

peg::parser! {
    pub grammar english(names: &Names<'input>) for str {
        pub rule plan() -> Plan
            = steps:(step:step() next() { step })* goal:goal()
              decimals:(next() "round to " count:whole() " decimal" "s"? { count })?
              { Plan { steps, goal, decimals } }

        rule next() = ", " "then "?

        rule step() -> Step
            = ['K' | 'k'] "eep rows where " test:condition() { Step::Keep(test) }
            / ['T' | 't'] "ake the " step:(
                count:rows() " with the " rank:rank(count) " " by:ordered() { Step::Best(rank, by) }
                / "first " count:rows() { Step::End(true, count) }
                / "last " count:rows() { Step::End(false, count) }
            ) { step }

        rule rows() -> usize = "row" { 1 } / count:count() " rows" { count }

        rule goal() -> Goal
            = ['C' | 'c'] "ount the rows" { Goal::Measure(Measure::Rows) }
            / ['C' | 'c'] "ount rows per " keys:keys() sequel:sequel(&keys)
              { Goal::Groups(counted(keys, None), sequel) }
            / ['R' | 'r'] "eturn " shown:keys() { Goal::Cells(shown) }
            / ['G' | 'g'] "et the " goal:result() { goal }
            / ['C' | 'c'] "heck whether " goal:check() { goal }

        rule result() -> Goal
            = "column with the most empty cells" { Goal::Emptiest }
            / count:count() " " keys:keys() " with the " goal:best(&keys, count) { goal }
            / keys:keys() " with the " goal:best(&keys, 1) { goal }
            / "distinct " series:series() { Goal::Distinct(series) }
            / said:said(<measure()>) " per " keys:keys() least_rows:least_rows()? sequel:sequel(&keys)
              { Goal::Groups(Groups { keys, measure: said.0, words: said.1, least_rows }, sequel) }
            / measure:measure() { Goal::Measure(measure) }
            / count:(count:count() " " { count })? rank:rank(count.unwrap_or(1)) " " series:(
                ordered() / "distinct " series:ordered() { series.call("drop_duplicates()", series.kind, "values") }
            ) { Goal::Values(rank, series) }

        rule best(keys: &[Series], count: usize) -> Goal
            = place:place() is_highest:("most" { true } / "fewest" { false }) " rows" least:least_rows()?
              { Goal::Groups(counted(keys.to_vec(), least), Sequel::Best(Rank { is_highest, count, place })) }
            / rank:rank(count) " " by:ordered() { Goal::BestRows(keys.to_vec(), rank, by) }
            / rank:rank(count) " " said:said(<measure()>) least_rows:least_rows()? {
                let groups = Groups { keys: keys.to_vec(), measure: said.0, words: said.1, least_rows };
                Goal::Groups(groups, Sequel::Best(rank))
            }

        rule least_rows() -> usize
            = " among those with " least:("at least " n:count() { n } / "more than " n:count() { n + 1 }) " rows"
              { least }

        rule rank(count: usize) -> Rank
            = place:place() is_highest:(
                ("highest" / "latest" / "largest" / "larger") { true }
                / ("lowest" / "earliest" / "smallest" / "smaller") { false }
            ) {? if count > 1 && place > 1 { Err("one place") } else { Ok(Rank { is_highest, count, place }) } }

        rule place() -> usize = place:count() ordinal() " " { place } / { 1 }

        rule ordinal() = "st" / "nd" / "rd" / "th"

        rule sequel(keys: &[Series]) -> Sequel = next() sequel:(
            "take the percent change from " a:label(keys) " to " b:label(keys) { Sequel::Change(a, b) }
            / "take the " rank:rank(1) " of " a:label(keys) " and " b:label(keys) { Sequel::Pick(rank, a, b) }
            / "take the " rank:rank(1) { Sequel::Best(rank) }
            / "take " a:label(keys) operator:(" minus " { "-" } / " divided by " { "/" }) b:label(keys)
              { Sequel::Pair(a, operator, b) }
            / "check whether " is_all:("any is " { false } / "all are " { true }) bar:bar()
              { Sequel::Every(is_all, bar) }
            / "check whether " a:label(keys) " is " operator:order() b:label(keys) { Sequel::Pair(a, operator, b) }
            / "count those " bar:bar() { Sequel::Count(bar) }
            / ("list those " / "keep those where it is ") bar:bar() { Sequel::List(bar) }
            / "get their " method:(
                "highest" { "max" } / "lowest" { "min" } / "average" { "mean" } / "median" { "median" }
            ) { Sequel::Reduce(method) }
            / "turn them into percentages" { Sequel::Percentages }
        ) { sequel } / { Sequel::Show }

        rule label(keys: &[Series]) -> String
            = value:value(&keys[0]) {? if keys.len() == 1 { keys[0].literal(value) } else { Err("one key") } }

        rule bar() -> String = operator:operator() number:number() { format!("{operator} {number}") }

        rule check() -> Goal
            = test:condition() " in " is_all:("every" { true } / "any" { false }) " row" { Goal::Every(is_all, test) }
            / "the " left:result() " is " operator:operator() right:(
                "the " right:result() { Ok(right) } / value:value(&left.source()) { Err(value) }
            ) {
                match right {
                    Ok(right) => Goal::Compared(Box::new(left), operator, Box::new(right)),
                    Err(value) => Goal::Is(Box::new(left), operator, value.to_owned()),
                }
            }

        rule measure() -> Measure
            = first:statistic() rest:(
                operator:(sum() / product()) other:(
                    "the " other:statistic() { other } / number:number() { Measure::Number(number.to_owned()) }
                ) { (operator, other) }
                / " as a percentage of the " whole:statistic() { ('%', whole) }
            )* {
                rest.into_iter().fold(first, |left, (operator, right)| match operator {
                    '%' => left.with('/', right).percent(),
                    _ => left.with(operator, right),
                })
            }

        rule statistic() -> Measure
            = "number of rows where " test:condition() { Measure::count_where(test) }
            / "number of rows" { Measure::Rows }
            / "number of duplicate rows" { Measure::DuplicateRows }
            / "percentage of rows where " test:condition() { Measure::share_where(test) }
            / "percentage of total " series:series() " where " test:condition()
              {? Measure::share_of_total(series, &test, names.table) }
            / "correlation of " a:series() " and " b:series()
              {? Ok(Measure::Correlation(a.numeric(names.table)?, b.numeric(names.table)?)) }
            / "average " series:series() " weighted by " weights:series()
              {? Measure::weighted(series, weights, names.table) }
            / percent:number() ordinal() " " "percentile of " series:measured()
              {? Measure::percentile(percent.parse().or(Err("a number"))?, series, names.table) }
            / statistic:$(
                "total" / "average" / "median" / "highest" / "lowest" / "earliest" / "latest"
                / "standard deviation of" / "variance of" / "range of" / "interquartile range of"
                / "number of distinct"
            ) " " series:measured() {? Measure::of(statistic, series, names.table) }

        rule condition() -> Series = worded(<tests:(either() ++ " and ") { joined(tests, Binding::Both) }>)

        rule either() -> Series = tests:(test() ++ " or ") { joined(tests, Binding::Either) }

        rule test() -> Series = left:series() test:predicate(&left)
            {? if left.is_exploded { Err("one value a row") } else { Ok(test) } }

        rule predicate(left: &Series) -> Series
            // A cell such as "not started" is a value before it is a phrase.
            = " is " values:values(left) {?
                if !values.iter().all(|value| left.has_cell(value, names.table)) { return Err("cells"); }
                left.clone().among(&values, false, names.table)
            }
            / " is empty" { left.check("isna()", false) }
            / " is not empty" { left.check("notna()", false) }
            / " is duplicated" { left.is_duplicated(names.table) }
            / " is between " low:value(&Series::number("0")) " and " high:value(&Series::number("0"))
              {? left.clone().within("", &[low, high], names.table) }
            / " is " operator:operator() right:operand(left) {? left.clone().against(operator, right, names.table) }
            / " is " operator:order() bound:value(left) {? left.clone().within(operator, &[bound], names.table) }
            / " is " !(order() / "its ") negated:"not "? values:values(left)
              {? left.clone().among(&values, negated.is_some(), names.table) }
            / how:(
                " contains " { ("contains", false) } / " does not contain " { ("contains", true) }
                / " starts with " { ("startswith", false) } / " ends with " { ("endswith", false) }
            ) texts:values(left) {? left.clone().has_text(how.0, &texts, how.1, names.table) }

        // What stands after "is", unless that is a plain value. Cells and numbers can also be headers.
        rule operand(left: &Series) -> Series
            = "the " measure:statistic() {? measure.inline(names.table) }
            / right:series() {?
                let is_cell = left.has_cell(&right.words, names.table);
                let is_value = is_number(&right.words) && !is_number(&left.words) || left.kind == Kind::YesNo;
                if is_cell || is_value { Err("a column") } else { Ok(right) }
            }

        rule values(left: &Series) -> Vec<&'input str> = value(left) ++ (" or " !test())

        rule value(series: &Series) -> &'input str = #{|_, start| names.value(start, series)}

        rule operator() -> &'static str = order() / "not " { "!=" } / "equal to "? { "==" }

        rule order() -> &'static str
            = ("above " / "after ") { ">" } / ("below " / "before ") { "<" }
            / "at least " { ">=" } / "at most " { "<=" }

        rule keys() -> Vec<Series> = series() ++ " and "

        rule ordered() -> Series = series:series() {? series.ordered(names.table) }

        #[cache]
        rule series() -> Series = expression(false)

        // In "total Qty plus 100", the number goes with the total.
        rule measured() -> Series = expression(true)

        rule expression(is_measured: bool) -> Series = series:worded(<
            part:arithmetic(is_measured) whole:(" as a percentage of " whole:arithmetic(is_measured) { whole })? {?
                let Some(whole) = whole else { return Ok(part) };
                let ratio = part.arithmetic('/', whole, names.table)?;
                Ok(Series { noun: "shares", ..ratio.arithmetic('*', Series::number("100"), names.table)? })
            }
        >) {? if series.is_single { Err("a column") } else { Ok(series) } }

        rule arithmetic(is_measured: bool) -> Series
            = chain(<chain(<term()>, <!last_numbers(is_measured) operator:product() { operator }>)>,
                    <!last_numbers(is_measured) operator:sum() { operator }>)

        rule last_numbers(is_measured: bool)
            = ((sum() / product()) !column() number())+ !((sum() / product()) !"the ")
              {? if is_measured { Ok(()) } else { Err("a measure") } }

        rule chain(operand: rule<Series>, operator: rule<char>) -> Series
            = first:operand() rest:(operator:operator() right:operand() { (operator, right) })*
              {? rest.into_iter().try_fold(first, |left, (op, right)| left.arithmetic(op, right, names.table)) }

        rule sum() -> char = " plus " { '+' } / " minus " { '-' }

        rule product() -> char = " times " { '*' } / " divided by " { '/' }

        rule term() -> Series
            = column()
            / "(" series:arithmetic(false) ")" { series }
            / "absolute " series:term() {? Ok(series.numeric(names.table)?.call("abs()", Kind::Number, "sizes")) }
            / unit:("days" { "days" } / "hours" { "hours" } / "minutes" { "minutes" }) " from " start:term()
              " to " end:term() {? start.span(unit, end, names.table) }
            / part:$(
                "year" "-month"? / "quarter" / "month" " number"? / "weekday" / "day" / "date" / "hour"
                / "decade" / "length" / "word count" / "items"
            ) " of " series:term() {? series.part(part, names.table) }
            / number:number() !['-' | 'a'..='z'] { Series::number(number) }

        rule column() -> Series
            = column:#{|_, start| names.column(start)} { column } / expected!("a column's name")

        rule number() -> &'input str = $("-"? ("0" / ['1'..='9'] ['0'..='9']*) ("." ['0'..='9']+)?)

        rule whole() -> usize = digits:$(['0'..='9']*<1,9>) {? digits.parse().or(Err("a count")) }

        rule count() -> usize = !"0" count:whole() { count }

        rule said<T>(phrase: rule<T>) -> (T, String)
            = start:position!() value:phrase() end:position!() { (value, names.plan[start..end].to_owned()) }

        rule worded(phrase: rule<Series>) -> Series
            = said:said(<phrase()>) { Series { words: said.1, ..said.0 } }
    }
}

fn counted(keys: Vec<Series>, least_rows: Option<usize>) -> Groups {
    Groups { keys, measure: Measure::Rows, words: "rows".to_owned(), least_rows }
}
