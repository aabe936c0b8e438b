// The whole public interface.
#pragma once

#include "bagblend/bag.hpp"
#include "bagblend/dataset.hpp"
#include "bagblend/diagnostics.hpp"
#include "bagblend/execution.hpp"
#include "bagblend/explanation.hpp"
#include "bagblend/matrix.hpp"
#include "bagblend/pocket.hpp"
#include "bagblend/reductions.hpp"
#include "bagblend/sampling.hpp"
#include "bagblend/schema.hpp"
#include "bagblend/sparse_matrix.hpp"
#include "bagblend/storage.hpp"
#include "bagblend/stump.hpp"
#include "bagblend/tree.hpp"
#include "bagblend/tree_description.hpp"
#include "bagblend/tree_paths.hpp"
