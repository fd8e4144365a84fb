// A tree-walking interpreter whose environments are chains of Rc.

use std::rc::Rc;

enum Expr {
    Number(i64),
    Name(String),
    Binary(char, Rc<Expr>, Rc<Expr>),
    If(Rc<Expr>, Rc<Expr>, Rc<Expr>),
    Lambda(String, Rc<Expr>),
    Apply(Rc<Expr>, Rc<Expr>),
}

#[derive(Clone)]
enum Value {
    Number(i64),
    Closure(String, Rc<Expr>, Option<Rc<Scope>>),
}

struct Scope {
    name: String,
    value: Value,
    outer: Option<Rc<Scope>>,
}

fn look_up(scope: &Option<Rc<Scope>>, name: &str) -> Result<Value, String> {
    match scope {
        Some(inner) => {
            if inner.name == name {
                Ok(inner.value.clone())
            } else {
                look_up(&inner.outer, name)
            }
        }
        None => Err(format!("unknown name {name}")),
    }
}

fn number(expr: &Expr, scope: &Option<Rc<Scope>>) -> Result<i64, String> {
    match eval(expr, scope)? {
        Value::Number(value) => Ok(value),
        _ => Err("not a number".to_string()),
    }
}

fn eval(expr: &Expr, scope: &Option<Rc<Scope>>) -> Result<Value, String> {
    match expr {
        Expr::Number(value) => Ok(Value::Number(*value)),
        Expr::Name(name) => look_up(scope, name),
        Expr::Binary(sign, left, right) => {
            let (a, b) = (number(left, scope)?, number(right, scope)?);
            Ok(Value::Number(match *sign {
                '+' => a + b,
                '-' => a - b,
                _ => (a < b) as i64,
            }))
        }
        Expr::If(test, yes, no) => {
            if number(test, scope)? != 0 {
                eval(yes, scope)
            } else {
                eval(no, scope)
            }
        }
        Expr::Lambda(name, body) => Ok(Value::Closure(name.clone(), body.clone(), scope.clone())),
        Expr::Apply(callee, argument) => match eval(callee, scope)? {
            Value::Closure(name, body, outer) => {
                let value = eval(argument, scope)?;
                eval(&body, &Some(Rc::new(Scope { name, value, outer })))
            }
            _ => Err("not a function".to_string()),
        },
    }
}

fn main() {
    let size: usize = std::env::args().nth(1).map_or(30, |arg| arg.parse().unwrap());
    let name = |text: &str| Rc::new(Expr::Name(text.to_string()));
    let with = |sign: char, value: i64| Rc::new(Expr::Binary(sign, name("n"), Rc::new(Expr::Number(value))));
    let again = |less: i64| Rc::new(Expr::Apply(Rc::new(Expr::Apply(name("fib"), name("fib"))), with('-', less)));
    let body = Rc::new(Expr::If(with('<', 2), name("n"), Rc::new(Expr::Binary('+', again(1), again(2)))));
    let fib = Rc::new(Expr::Lambda("fib".to_string(), Rc::new(Expr::Lambda("n".to_string(), body))));
    let program = Expr::Apply(Rc::new(Expr::Apply(fib.clone(), fib)), Rc::new(Expr::Number(size as i64)));
    println!("{:?}", number(&program, &None));
}
