"""Spares the suite's hundreds of tiny builds most of their start-up.

All of it acts only in pytest's own process. A test that runs the command gets a real cold start.
"""

import os
from types import MethodType
from weakref import WeakKeyDictionary

import jinja2
from apache_beam.transforms import core, userstate

from imgsum.engine import guard, local_runner
from imgsum.pipeline import run
from imgsum.transforms import choose_photos

# These differ from test to test, and nothing reads them as a process starts.
_PASSING_VARIABLES = "PYTEST_CURRENT_TEST", "SCRIPTED_LOG"


def remember_signatures(patch):
    """Beam inspects every method of each DoFn several times."""
    defaults_of, known_defaults = core.get_function_args_defaults, {}
    specs_of, stateless = userstate.get_dofn_specs, set()

    def defaults(function):
        if not isinstance(function, MethodType):
            return defaults_of(function)
        if function.__func__ not in known_defaults:
            known_defaults[function.__func__] = defaults_of(function)
        return tuple(map(list, known_defaults[function.__func__]))

    def specs(dofn):
        # A DoFn that wraps a method has it as an attribute.
        wrapped = (each.__func__ for each in vars(dofn).values() if isinstance(each, MethodType))
        if (methods := (type(dofn), *wrapped)) in stateless:
            return set(), set()
        if not any(found := specs_of(dofn)):
            stateless.add(methods)
        return found

    patch.setattr(core, "get_function_args_defaults", defaults)
    patch.setattr(userstate, "get_dofn_specs", specs)


def remember_templates(patch):
    """Each build compiles the templates of its report and its card."""
    compile_anew, known = jinja2.Environment.compile, {}

    def compiled(environment, source, name=None, *arguments, **options):
        if name is None:  # not from a file
            return compile_anew(environment, source, name, *arguments, **options)
        if (key := (source, name, environment.autoescape)) not in known:
            known[key] = compile_anew(environment, source, name, *arguments, **options)
        return known[key]

    patch.setattr(jinja2.Environment, "compile", compiled)


class SpareScanners:
    """Hands a build's idle scanning processes to the next build, since each takes a second to
    start. A build with another environment or another stderr gets new ones."""

    def __init__(self, patch):
        self._spare, self._started_in = [], WeakKeyDictionary()
        patch.setattr(run, "prestart", self._prestart)
        for module in (choose_photos, local_runner):
            patch.setattr(module, "stop_children", self._stop_children)

    def close(self):
        while self._spare:
            self._spare.pop().close()

    def _prestart(self, module, count):
        now = _surroundings()
        with guard._lock:
            while self._spare and len(guard._idle) < count:
                if self._started_in[child := self._spare.pop()] == now:
                    guard._idle.append(child)
                else:
                    child.close()
            older = set(guard._idle)
        guard.prestart(module, count)
        self._started_in.update(dict.fromkeys(set(guard._idle) - older, now))

    def _stop_children(self, owner):
        with guard._lock:
            for child in [idle for idle in guard._idle if idle in self._started_in]:
                guard._idle.remove(child)
                self._spare.append(child)
        guard.stop_children(owner)


def _surroundings():
    variables = {name: os.environ[name] for name in os.environ if name not in _PASSING_VARIABLES}
    return variables, os.fstat(2).st_ino
