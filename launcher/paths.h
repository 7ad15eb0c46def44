#pragma once

#include "common/paths.h"
