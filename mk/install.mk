# Installing and packaging. Installed files refer to each other by relative paths, so the tree can move.

PC_FILES := cucheck.pc cucheck-compat.pc cucheck-static.pc
CMAKE_FILES := cucheckConfig.cmake cucheckConfigVersion.cmake cucheckAddTest.cmake
HEADERS := $(patsubst include/%,%,$(wildcard include/*.h include/cucheck/*.h include/cucheck/compat/*.h))
to_bin = $(DESTDIR)$(BINDIR)
to_lib = $(DESTDIR)$(LIBDIR)
to_include = $(DESTDIR)$(INCLUDEDIR)
to_man = $(DESTDIR)$(MANDIR)/man1

# $(call fill,TEMPLATES,FOLDER)
fill = for file in $(1); do \
	sed -e 's|@VERSION@|$(VERSION)|' -e 's|@MAJOR@|$(MAJOR)|' \
		-e 's|@LIB_TO_INCLUDE@|$(call relative,$(LIBDIR),$(INCLUDEDIR))|' \
		-e 's|@LIB_TO_BIN@|$(call relative,$(LIBDIR),$(BINDIR))|' \
		-e 's|@DEPENDENCIES@|$(DEPENDENCIES) -lstdc++|' pkgconfig/$$file.in >"$(2)/$$file" && \
	chmod 644 "$(2)/$$file" || exit; done

.PHONY: install uninstall dist

install: all ## install under DESTDIR and PREFIX
	install -d "$(to_bin)" "$(to_man)" "$(to_include)/cucheck/compat" "$(to_lib)/cucheck" \
		"$(to_lib)/pkgconfig" "$(to_lib)/cmake/cucheck"
	install -m 755 $(COMMAND) "$(to_bin)"
	install -m 644 $(SHARED) $(STATIC) "$(to_lib)"
	install -m 644 $(PRELOAD) $(WATCHER) "$(to_lib)/cucheck"
	install -m 644 docs/cucheck.1 "$(to_man)"
	ln -sf $(notdir $(SHARED)) "$(to_lib)/$(SONAME)"
	ln -sf $(SONAME) "$(to_lib)/libcucheck.so"
	$(Q)for file in $(HEADERS); do install -m 644 include/$$file "$(to_include)/$$file" || exit; done
	$(Q)$(call fill,$(PC_FILES),$(to_lib)/pkgconfig)
	$(Q)$(call fill,$(CMAKE_FILES),$(to_lib)/cmake/cucheck)

uninstall: ## remove what install put there
	rm -f "$(to_bin)/cucheck" "$(to_man)/cucheck.1" $(foreach file,$(HEADERS),"$(to_include)/$(file)") \
		$(foreach file,$(notdir $(SHARED) $(STATIC)) $(SONAME) libcucheck.so $(addprefix cucheck/,$(notdir $(PRELOAD) $(WATCHER))) \
			$(PC_FILES:%=pkgconfig/%) $(CMAKE_FILES:%=cmake/cucheck/%),"$(to_lib)/$(file)")
	$(Q)for folder in "$(to_include)/cucheck/compat" "$(to_include)/cucheck" "$(to_lib)/cucheck" \
		"$(to_lib)/cmake/cucheck"; do [ ! -d "$$folder" ] || rmdir --ignore-fail-on-non-empty "$$folder"; done

dist: ## build/libcucheck-VERSION.tar.gz, from the last commit
	mkdir -p $(BUILD)
	git archive --prefix=libcucheck-$(VERSION)/ -o $(BUILD)/libcucheck-$(VERSION).tar.gz HEAD
