//! Compiles expressions: for their value, for their effect alone, or as the condition of a jump.

use super::{Compiled, Compiler, Jumps};
use crate::builtin::{Builtin, Parameter};
use crate::code::{Arithmetic, Instruction, Keep, Target};
use crate::syntax::tree::{Expression, Place};
use crate::value::Value;
use crate::{dialect, fatal};

/// An expression without the parentheses or brackets around it.
fn bare(expression: &Expression) -> &Expression {
    match expression {
        Expression::Group(parts) | Expression::Subscript(parts) if parts.len() == 1 => bare(&parts[0]),
        _ => expression,
    }
}

/// gawk computes an assignment's value before its subscript. The order shows only if the subscript has an effect.
fn evaluates_value_first(place: &Place) -> bool {
    let has_effect = |part: &Expression| {
        matches!(part, Expression::Assign(..) | Expression::Update(..) | Expression::Increment { .. })
    };
    dialect::is_gawk() && place.contains(&has_effect)
}

impl Compiler<'_> {
    pub(super) fn values<'e>(&mut self, expressions: impl IntoIterator<Item = &'e Expression>) -> Compiled {
        expressions.into_iter().try_for_each(|expression| self.value(expression))
    }

    pub(super) fn value(&mut self, expression: &Expression) -> Compiled {
        let instruction = match bare(expression) {
            Expression::Number(number) => Instruction::Number(*number),
            Expression::String(text) => {
                self.constant(Value::string(text.clone()));
                return Ok(());
            }
            Expression::Group(_) => return Err(fatal("syntax error: a list in parentheses needs `in` after it")),
            Expression::Place(Place::Field(number)) if let Expression::Number(number) = **number => {
                Instruction::Field(number as usize)
            }
            Expression::Place(place) => Instruction::Load(self.target(place)?),
            Expression::Subscript(parts) => self.values(parts).map(|()| Instruction::Subscript(parts.len()))?,
            Expression::Concatenate(parts) => self.values(parts).map(|()| Instruction::Concatenate(parts.len()))?,
            Expression::Arithmetic(operator, pair) => {
                self.values(&**pair).map(|()| Instruction::Arithmetic(*operator))?
            }
            Expression::Negate(operand) => self.value(operand).map(|()| Instruction::Negate)?,
            Expression::Assign(place, value) => Instruction::Store(self.assignment(place, value)?, Keep::New),
            Expression::Update(place, operator, value) => {
                Instruction::Update(self.assignment(place, value)?, *operator, Keep::New)
            }
            Expression::Increment { place, step, is_postfix } => {
                let target = self.assignment(place, &Expression::Number((*step).into()))?;
                Instruction::Update(target, Arithmetic::Add, if *is_postfix { Keep::Old } else { Keep::New })
            }
            Expression::Match(pair) => {
                self.value(&pair[0])?;
                self.argument(&pair[1], Parameter::Pattern)?;
                Instruction::Match
            }
            Expression::In(subscript, array) => {
                self.value(subscript)?;
                self.array(array, false)?;
                Instruction::Contains
            }
            Expression::Conditional(parts) => {
                return self.choose(&parts[0], |compiler, index| compiler.value(&parts[index + 1]));
            }
            Expression::Regex(_)
            | Expression::Compare(..)
            | Expression::And(_)
            | Expression::Or(_)
            | Expression::Not(_) => {
                return self
                    .choose(expression, |compiler, index| compiler.value(&Expression::Number([1.0, 0.0][index])));
            }
            Expression::Call(function, arguments) => self.call(*function, arguments)?,
            Expression::Builtin(builtin, arguments) => self.builtin(*builtin, arguments)?,
            Expression::Getline(source, place) => {
                let target = self.target(place)?;
                self.values(source.iter().map(|(_, name)| &**name))?;
                Instruction::Getline(source.as_ref().map(|(redirection, _)| *redirection), target)
            }
        };
        self.emit(instruction);
        Ok(())
    }

    pub(super) fn effect(&mut self, expression: &Expression) -> Compiled {
        let instruction = match bare(expression) {
            Expression::Assign(place, value) if !evaluates_value_first(place) => {
                let target = self.assigned_target(place, value)?;
                return self.store_into(target, value);
            }
            Expression::Update(place, operator, value) => {
                Instruction::Update(self.assignment(place, value)?, *operator, Keep::Nothing)
            }
            Expression::Increment { place: Place::Variable(variable), step, .. } => Instruction::Step(*variable, *step),
            Expression::Increment { place, step, .. } => {
                let target = self.assignment(place, &Expression::Number((*step).into()))?;
                Instruction::Update(target, Arithmetic::Add, Keep::Nothing)
            }
            other => self.value(other).map(|()| Instruction::Pop)?,
        };
        self.emit(instruction);
        Ok(())
    }

    /// Compiles a condition. Returns the jumps that are taken when its truth is `expected`.
    pub(super) fn branch(&mut self, condition: &Expression, expected: bool) -> Compiled<Jumps> {
        let condition = bare(condition);
        let instruction = match condition {
            Expression::Not(operand) => return self.branch(operand, !expected),
            Expression::And(pair) | Expression::Or(pair) => {
                let deciding = matches!(condition, Expression::Or(_));
                let early = self.branch(&pair[0], deciding)?;
                let mut jumps = self.branch(&pair[1], expected)?;
                if deciding == expected {
                    jumps.extend(early)
                } else {
                    self.land(early)
                }
                return Ok(jumps);
            }
            Expression::Regex(regex) => Instruction::JumpIfRecordMatches(*regex, expected, 0),
            Expression::Compare(operator, pair) => {
                self.values(&**pair).map(|()| Instruction::JumpIfComparison(*operator, expected, 0))?
            }
            other => self.value(other).map(|()| Instruction::JumpIf(expected, 0))?,
        };
        Ok(self.jump(instruction))
    }

    /// Pushes a place's operands.
    pub(super) fn target(&mut self, place: &Place) -> Compiled<Target> {
        match place {
            Place::Variable(variable) => Ok(Target::Variable(*variable)),
            Place::Field(number) => self.value(number).map(|()| Target::Field),
            Place::Element(array, subscript) => {
                self.array(array, false)?;
                self.value(subscript).map(|()| Target::Element)
            }
        }
    }

    pub(super) fn array(&mut self, place: &Place, may_be_scalar: bool) -> Compiled {
        let target = self.target(place)?;
        self.emit(Instruction::LoadArray { target, may_be_scalar });
        Ok(())
    }

    /// Pushes a place's operands and then the value to assign.
    fn assignment(&mut self, place: &Place, value: &Expression) -> Compiled<Target> {
        if !evaluates_value_first(place) {
            let target = self.assigned_target(place, value)?;
            return self.value(value).map(|()| target);
        }
        self.value(value)?;
        let target = self.target(place)?;
        self.emit(Instruction::Raise(if let Target::Element = target { 2 } else { 1 }));
        Ok(target)
    }

    /// mawk creates an element before it computes the value, which `id[k] = length(id)` can see.
    fn assigned_target(&mut self, place: &Place, value: &Expression) -> Compiled<Target> {
        let target = self.target(place)?;
        let sees_arrays = |part: &Expression| {
            matches!(part, Expression::In(..) | Expression::Call(..) | Expression::Builtin(Builtin::Length, _))
        };
        if matches!(target, Target::Element) && !dialect::is_gawk() && value.contains(&sees_arrays) {
            self.emit(Instruction::CreateElement);
        }
        Ok(target)
    }

    /// Assigns without leaving a value, so that `s = s x` can append without copying `s`.
    fn store_into(&mut self, target: Target, value: &Expression) -> Compiled {
        let instruction = match bare(value) {
            Expression::Conditional(parts) => {
                return self.choose(&parts[0], |compiler, index| compiler.store_into(target, &parts[index + 1]));
            }
            Expression::Concatenate(parts) => {
                self.values(parts).map(|()| Instruction::StoreJoined(target, parts.len()))?
            }
            other => self.value(other).map(|()| Instruction::Store(target, Keep::Nothing))?,
        };
        self.emit(instruction);
        Ok(())
    }

    fn argument(&mut self, argument: &Expression, parameter: Parameter) -> Compiled {
        match (parameter, bare(argument)) {
            (Parameter::Pattern, Expression::Regex(regex)) => self.constant(Value::Regex(*regex)),
            (Parameter::Array, Expression::Place(place)) => self.array(place, false)?,
            (Parameter::Any, Expression::Place(place @ (Place::Variable(_) | Place::Element(..)))) => {
                let target = self.target(place)?;
                self.emit(Instruction::LoadAny(target));
            }
            _ => self.value(argument)?,
        }
        Ok(())
    }

    fn call(&mut self, function: usize, arguments: &[Expression]) -> Compiled<Instruction> {
        let callee = &self.program.functions[function];
        if callee.body.is_some() && arguments.len() > callee.parameters {
            return Err(fatal(format_args!("a call of {} has too many arguments", callee.name)));
        }
        for (position, argument) in arguments.iter().enumerate() {
            match argument {
                Expression::Place(place) if self.program.array_parameters.contains(&(function, position)) => {
                    self.array(place, true)?;
                }
                _ => self.argument(argument, Parameter::Any)?,
            }
        }
        Ok(Instruction::Call { function, arguments: arguments.len() })
    }

    fn builtin(&mut self, builtin: Builtin, arguments: &[Expression]) -> Compiled<Instruction> {
        let substitutes = matches!(builtin, Builtin::Sub | Builtin::Gsub);
        for (position, argument) in arguments.iter().enumerate() {
            if substitutes && position == 2 {
                let Expression::Place(place) = bare(argument) else {
                    return Err(fatal("the third argument of sub and gsub must be a variable, a field or an element"));
                };
                return Ok(Instruction::Substitute {
                    target: self.target(place)?,
                    is_global: builtin == Builtin::Gsub,
                });
            }
            self.argument(argument, builtin.parameter(position))?;
        }
        Ok(Instruction::Builtin(builtin, arguments.len()))
    }
}
