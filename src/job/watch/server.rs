//! What each worker of a `watch` does: it carries out the feeder's orders, which worker 0 passes on.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, TryRecvError};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::dataflow::LabelledChunk;
use crate::job::driver::Driver;
use crate::job::publish::{Streamed, publish};
use crate::job::source::sum_accounts;
use crate::job::{Report, commit};
use crate::label::Labeller;
use crate::senses::{Names, Senses};
use crate::teach::{Rules, Teaching};

/// What the workers are to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Step {
    /// Only say whether their process has been told to stop.
    Poll,
    /// Take in the chunks so far, and bring the senses up to date.
    Refresh,
    /// The same, then commit and write the results.
    Commit,
    /// The same, but store the posts before anything else, as the process may be killed soon.
    CommitInHaste,
    /// Return.
    End,
}

pub struct Order {
    pub step: Step,
    /// For a commit.
    pub streamed: Option<Streamed>,
}

/// What worker 0 tells the feeder when an order is carried out.
#[derive(Default)]
pub struct Answer {
    /// For a refresh, how long it took until all medoids were found, and until all senses were.
    pub refresh_took: Option<[Duration; 2]>,
    /// For a commit, how much longer that took.
    pub commit_took: Option<Duration>,
    /// What went wrong without stopping anything.
    pub complaints: Vec<String>,
    /// Whether another process has been told to stop.
    pub peer_is_stopping: bool,
}

/// Worker 0's ends of the channels to the other threads.
pub struct Channels {
    pub orders: Receiver<Order>,
    pub answers: Sender<Answer>,
    pub printer: Sender<LabelledChunk>,
}

struct Server<'a> {
    driver: Driver<'a>,
    /// What arriving posts are labelled with.
    in_use: Option<(Vec<Arc<Senses>>, Names)>,
    /// The report of the last commit.
    report: Report,
}

/// Carries out orders until the feeder hangs up, and returns the report of the last commit.
pub fn serve(driver: Driver<'_>, channels: Option<Channels>, stopping: &AtomicBool) -> Result<Report> {
    let mut server = Server { driver, in_use: None, report: Report::default() };
    loop {
        let engine = &mut server.driver.engine;
        let mut order = Order { step: Step::End, streamed: None };
        if let Some(channels) = &channels {
            engine.wait(|_| match channels.orders.try_recv() {
                Ok(next) => {
                    order = next;
                    false
                }
                Err(why) => why == TryRecvError::Empty,
            })?;
        }
        let mut answer = Answer::default();
        match engine.announce(&order.step)? {
            Step::End => return Ok(server.report),
            Step::Poll => {}
            step => server.carry_out(step, order.streamed, &mut answer)?,
        }
        answer.peer_is_stopping =
            server.driver.engine.report(&stopping.load(Ordering::Relaxed))?.contains(&true);
        if let Some(channels) = &channels {
            // A feeder that has gone has hung up its orders too.
            let _ = channels.answers.send(answer);
        }
    }
}

impl Server<'_> {
    fn carry_out(&mut self, step: Step, streamed: Option<Streamed>, answer: &mut Answer) -> Result<()> {
        let (driver, is_first) = (&mut self.driver, self.in_use.is_none());
        if step == Step::CommitInHaste {
            commit::store_posts(driver, streamed.as_ref().map(|streamed| &streamed.positions))?;
        }
        let started = Instant::now();
        answer.complaints.extend(reread_teaching(driver)?);
        driver.refresh(is_first)?;
        let refresh_took = started.elapsed();
        if !is_first {
            // The first refresh loads the whole state, and is no measure of an update.
            answer.refresh_took =
                Some([driver.known.clustered_at.unwrap_or(started) - started, refresh_took]);
        }
        if step != Step::Refresh {
            let account = sum_accounts(&mut driver.engine, &driver.account)?;
            self.report = publish(driver, account, streamed)?;
            answer.complaints.extend(self.report.unwritten.clone());
            answer.commit_took = Some(started.elapsed() - refresh_took);
        }
        if step == Step::CommitInHaste {
            return Ok(());
        }
        driver.index_keys()?;
        let targets = driver.targets(false)?;
        let (senses, names) = (driver.senses_of(&targets), &*driver.known.names);
        let is_current = |(old, old_names): &(Vec<Arc<Senses>>, Names)| {
            old_names == names
                && old.len() == senses.len()
                && old.iter().zip(&senses).all(|(a, b)| Arc::ptr_eq(a, b))
        };
        if !self.in_use.as_ref().is_some_and(is_current) {
            driver.engine.label_arrivals_with(Arc::new(
                Labeller::new(senses.clone(), &driver.plan.reading, names.clone())
                    .with_encoder(driver.plan.analysis.encoder.clone()),
            ));
            self.in_use = Some((senses, names.clone()));
        }
        Ok(())
    }
}

/// Gives every worker the names and lessons that the user's files now have, or returns why the earlier ones are kept.
fn reread_teaching(driver: &mut Driver<'_>) -> Result<Option<String>> {
    let (mut complaint, mut names) = (None, (*driver.known.names).clone());
    if driver.engine.index() == 0 {
        match read_teaching(driver) {
            Ok(read) => (names, driver.teaching) = read,
            // A slip in a file must not cost the posts since the last commit.
            Err(error) => complaint = Some(format!("the earlier names are kept: {error}")),
        }
    }
    let (names, lessons) = driver.engine.announce(&(names, driver.teaching.lessons.clone()))?;
    (driver.known.names, driver.known.lessons) = (names.into(), lessons);
    Ok(complaint)
}

fn read_teaching(driver: &Driver<'_>) -> Result<(Names, Teaching)> {
    let (options, out) = (&driver.plan.settings.output, driver.plan.out.as_deref());
    let (mut names, mut rules) = ((*driver.known.names).clone(), driver.teaching.rules.clone());
    if let Some(out) = out {
        names = Names::find(options.names.as_deref(), out)?.unwrap_or(names);
        rules = Rules::find(options.names.as_deref(), out)?.unwrap_or(rules);
    }
    let teaching = Teaching::read(&options.examples, out, &names, rules)?;
    Ok((names, teaching))
}
