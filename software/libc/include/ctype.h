#include_next <ctype.h>

#if defined __OPTIMIZE__ && !defined _CTYPE_INLINE_H
#define _CTYPE_INLINE_H
#include <bits/inline.h>

__INLINE int (isalpha)(int __c) { return (__c | 32u) - 'a' < 26; }
__INLINE int (isdigit)(int __c) { return (unsigned)__c - '0' < 10; }
__INLINE int (islower)(int __c) { return (unsigned)__c - 'a' < 26; }
__INLINE int (isupper)(int __c) { return (unsigned)__c - 'A' < 26; }
__INLINE int (isprint)(int __c) { return (unsigned)__c - ' ' < 95; }
__INLINE int (isspace)(int __c) { return __c == ' ' || (unsigned)__c - '\t' < 5; }
__INLINE int isalnum(int __c) { return isalpha(__c) || isdigit(__c); }
__INLINE int isblank(int __c) { return __c == ' ' || __c == '\t'; }
__INLINE int iscntrl(int __c) { return (unsigned)__c < ' ' || __c == 127; }
__INLINE int isxdigit(int __c) { return isdigit(__c) || (__c | 32u) - 'a' < 6; }
__INLINE int tolower(int __c) { return isupper(__c) ? __c + 32 : __c; }
__INLINE int toupper(int __c) { return islower(__c) ? __c - 32 : __c; }

#endif
