//! Tools written in Rust.

use std::rc::Rc;

use futures::FutureExt;
use futures::future::LocalBoxFuture;

use super::{Permitted, Policy, Toolbox, answer_calls};
use crate::Result;
use crate::llm::ToolSpec;
use crate::run::{Runtime, Update};
use crate::state::{Json, Message, Role, Value};

type Action = dyn Fn(Json, ToolContext) -> LocalBoxFuture<'static, Result<String>>;

#[derive(Clone)]
#[must_use]
pub struct Tool {
    spec: ToolSpec,
    policy: Policy,
    action: Rc<Action>,
}

pub struct ToolContext {
    /// The same whenever this call is repeated with these arguments.
    pub key: String,
    pub runtime: Option<Runtime>,
}

impl Tool {
    /// `parameters` is a JSON Schema for the model. The action checks its own arguments, and the
    /// model is told of any error that it returns.
    pub fn new(
        name: &str,
        description: &str,
        parameters: Json,
        action: impl AsyncFn(Json, ToolContext) -> Result<String> + 'static,
    ) -> Self {
        let action = Rc::new(action);
        Self {
            spec: ToolSpec { name: name.into(), description: description.into(), parameters },
            policy: Policy::default(),
            action: Rc::new(move |args, context| {
                let action = action.clone();
                async move { action(args, context).await }.boxed_local()
            }),
        }
    }

    /// Says that a call which was cut off may be run again.
    pub fn repeatable(mut self) -> Self {
        self.policy.is_repeatable = true;
        self
    }

    pub fn needing_approval(mut self) -> Self {
        self.policy.needs_approval = true;
        self
    }
}

#[derive(Clone, Default)]
pub struct Tools(pub Vec<Tool>);

impl Tools {
    pub fn specs(&self) -> Vec<ToolSpec> {
        self.0.iter().map(|tool| tool.spec.clone()).collect()
    }

    /// A node's work: answers the calls of the last reply in the channel `messages`.
    pub async fn answer(&self, state: &Json, runtime: &Runtime) -> Result<Update> {
        let reply = state["messages"]
            .items()
            .iter()
            .rev()
            .filter_map(Message::from_json)
            .find(|message| message.role() == Role::Ai);
        let Some(reply) = reply else { return Ok(Update::new()) };
        let answers = answer_calls(&reply, &reply.tool_calls(), self, Some(runtime)).await?;

        Ok(Update::new().set("messages", Json::from_iter(answers)))
    }
}

impl Toolbox for Tools {
    fn policies(&self) -> Vec<(&str, Policy)> {
        self.0.iter().map(|tool| (tool.spec.name.as_str(), tool.policy)).collect()
    }

    fn run(&self, permitted: &Permitted, runtime: Option<&Runtime>) -> LocalBoxFuture<'_, Result<Value>> {
        let Permitted { call, key, remark, .. } = permitted.clone();
        let context = ToolContext { key, runtime: runtime.cloned() };
        Box::pin(async move {
            let tool =
                self.0.iter().find(|tool| tool.spec.name == call.name).expect("only calls that have a policy are run");
            let result = (tool.action)(call.args.clone(), context).await;
            let message = Message::tool(&call, result.as_deref().map_err(|error| error.message()));
            let text = message.text().into_owned() + &remark.unwrap_or_default();
            Ok(Json::from(message.with("content", text)).into())
        })
    }
}
