package actors

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"dormouse/actors/store"
)

func TestOnlyLiveBlobsPutOffTheNextCollection(t *testing.T) {
	assert.Equal(t, 20*time.Minute, spacingAfter(store.Collected{Kept: 1e6}, time.Minute))
	assert.Equal(t, 10*time.Minute, spacingAfter(store.Collected{Kept: 1e6, Deleted: 1e6}, time.Minute))
	assert.Equal(t, collection.Spacing, spacingAfter(store.Collected{Kept: 100, Deleted: 1e6}, time.Minute))
	assert.Equal(t, collection.Spacing, spacingAfter(store.Collected{}, time.Minute))
}
