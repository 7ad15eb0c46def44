#pragma once

#define LANLTRACE_VERSION "0.1.0"
#define TRACER_NAME "lanltrace-tracer"
