//! The progress bar.

use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::job::{Progress, ProgressHook};

/// A hook that shows a job's progress if standard error is a terminal. The bar goes when the hook is dropped.
pub fn bar() -> Option<ProgressHook> {
    let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
    if bar.is_hidden() {
        return None;
    }
    let style =
        |template| ProgressStyle::with_template(template).expect("a valid template").progress_chars("=> ");
    let [sized, piped, busy] = [
        "reading [{wide_bar}] {bytes} of {total_bytes}, {eta} left",
        "{spinner} reading {bytes}",
        "{spinner} {msg} ({elapsed})",
    ]
    .map(style);
    Some(Arc::new(move |progress| {
        let doing = match progress {
            Progress::Reading { done, total } => {
                if bar.position() == 0 {
                    bar.set_style(if total.is_some() { sized.clone() } else { piped.clone() });
                    bar.set_length(total.unwrap_or(0));
                }
                return bar.set_position(done);
            }
            Progress::Settling => "finding duplicates".to_owned(),
            Progress::Counting => "counting edges".to_owned(),
            Progress::Analysing { done, total } => format!("finding senses: {done} of {total} targets"),
        };
        bar.set_style(busy.clone());
        bar.set_message(doing);
        bar.enable_steady_tick(Duration::from_millis(120));
    }))
}
